"""What staff can say of an assessment and of a group, as a table's columns or in a typed change."""

OF_ASSESSMENTS = ("group", "weight", "due", "late_until", "exam", "resit_of", "minimum", "link", "advice")
OF_GROUPS = {"group_weight": "weight", "drop_lowest": "drop_lowest"}
"""Each with its key in course.toml."""
