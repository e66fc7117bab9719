"""Making a course and setting it up, for staff who have no terminal."""
