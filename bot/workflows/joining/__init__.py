"""How students and staff come into a course, agree to messages, and leave."""
