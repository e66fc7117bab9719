"""From what the files say to the signals of the weekly table."""
