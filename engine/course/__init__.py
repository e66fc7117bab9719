"""What a course is: the types of its settings, calendar, signals and weekly table."""
