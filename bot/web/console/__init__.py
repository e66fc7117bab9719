"""The staff console. `table.py` lists its pages, and `serving.py` is the one way in to all of them."""
