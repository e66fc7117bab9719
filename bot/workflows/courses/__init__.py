"""A course and its folder: opening it, its roster, uploads, questions and next term."""
