"""The commands that make and use models."""
