"""What is worth knowing about the data, one kind of finding a file."""
