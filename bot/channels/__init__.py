"""The ways of reaching people. Each has a folder, which holds all that is particular to it."""
