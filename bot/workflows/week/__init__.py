"""One week's messages, from the draft through staff's review to their acknowledgement."""
