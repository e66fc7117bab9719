"""The chat as a front end: commands, buttons and typed lines, each parsed and handed to one workflow."""
