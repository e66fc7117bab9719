"""Commands for the predictor, the grade forecast and a study."""
