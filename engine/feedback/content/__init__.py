"""What each message will say, before it is put into words."""
