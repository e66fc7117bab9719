"""Staff writing first, to one student or to a group."""
