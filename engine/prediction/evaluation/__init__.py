"""How good the predictor is on a finished term: the backtest, its baselines and its page."""
