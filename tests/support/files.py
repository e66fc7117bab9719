from engine.files.entries import CACHE_FOLDER
from engine.files.replacing import LOCK_FILE


def stored_in(folder):
    """Each file's content, and None for each folder. The cache and the lock may come and go."""
    paths = (path for path in folder.rglob("*") if {CACHE_FOLDER, LOCK_FILE}.isdisjoint(path.parts))
    return {path: path.read_bytes() if path.is_file() else None for path in paths}
