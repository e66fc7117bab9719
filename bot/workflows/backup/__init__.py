"""Backing up, restoring, and making a restored service safe to run."""
