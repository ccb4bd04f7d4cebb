"""One module for each layout of predictor files."""
