"""Results as text, HTML and figures, and the progress of the work."""
