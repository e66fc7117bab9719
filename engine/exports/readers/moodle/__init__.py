"""Moodle's downloads."""
