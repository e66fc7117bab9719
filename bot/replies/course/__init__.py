"""Replies about setting a course up: its files, marks, syllabus and platform."""
