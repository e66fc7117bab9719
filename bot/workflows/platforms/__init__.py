"""Connecting a course to Moodle or Canvas, and pulling from it."""
