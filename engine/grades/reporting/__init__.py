"""What a fit found, for the terminal and as a page."""
