"""Pulls from a learning platform, as they are kept in a course folder and read back."""
