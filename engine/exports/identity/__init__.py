"""Who is in the class, and which of them each person in a file is."""
