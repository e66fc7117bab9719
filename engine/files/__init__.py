"""A course folder's files as bytes: hashing them, replacing them safely, and the cache's own files."""
