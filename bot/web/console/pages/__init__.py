"""One module for each part of the console. Each has a tuple ROUTES, which `table.py` collects."""
