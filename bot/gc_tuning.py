"""Tuning Python's garbage collector."""

import atexit
import gc


def collect_seldom() -> None:
    """Importing pandas and planning a class make millions of lasting objects, and next to no garbage.

    Searching them for it, along the way and again on exit, takes a tenth of a command's time.
    """
    gc.set_threshold(3_000_000)
    atexit.register(gc.freeze)


def spare_what_is_loaded() -> None:
    """For a process that stays. A search of its libraries' objects would hold up some reply by 0.1 s."""
    gc.set_threshold(50_000)
    gc.freeze()
