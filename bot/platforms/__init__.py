"""Reading a course from its learning platform. Nothing here changes anything on the platform."""
