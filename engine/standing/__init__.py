"""Where each student stands against the pass mark, and what is due. Its arithmetic needs only numpy."""
