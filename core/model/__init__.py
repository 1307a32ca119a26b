"""Using a stored model of any kind."""
