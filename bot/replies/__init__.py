"""A workflow's result as a Letter, for any channel."""
