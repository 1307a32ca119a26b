"""Readers of text: delimited tables and JSON."""
