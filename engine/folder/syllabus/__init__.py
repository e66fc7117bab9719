"""Reading a course's syllabus from its files, and writing staff's changes to it."""
