"""Reading and writing a course folder."""
