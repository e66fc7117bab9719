"""What was read from a course's files, kept in a hidden folder beside them so that each is read once."""
