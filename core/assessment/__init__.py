"""How good a finished model is."""
