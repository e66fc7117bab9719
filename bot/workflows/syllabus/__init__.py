"""The syllabus at work: what is due, where each student stands, and reminders of deadlines."""
