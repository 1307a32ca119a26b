"""Models and predictions as files for other tools."""
