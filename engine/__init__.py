"""The calculations: files and frames in, results out. It uses no database and no clock."""
