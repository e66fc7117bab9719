"""The models of the grade forecast, and how each is trained."""
