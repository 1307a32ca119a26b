"""Signals and their time axis. Importing these loads no compiled code."""
