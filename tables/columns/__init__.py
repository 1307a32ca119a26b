"""From a file's cells to columns of numbers and a time axis."""
