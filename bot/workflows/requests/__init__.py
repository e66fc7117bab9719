"""Students writing to staff, and staff answering."""
