"""A student's own data, and erasing it."""
