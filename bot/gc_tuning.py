"""Tuning Python's garbage collector for a process that computes and then ends."""

import atexit
import gc


def collect_seldom() -> None:
    """Importing torch and planning a class make millions of lasting objects, and next to no garbage.

    Searching them for it, along the way and again on exit, takes a tenth of a command's time.
    """
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
