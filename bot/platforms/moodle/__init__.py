"""Moodle, through the web services of its mobile app."""
