"""What the commands read from the terminal and show on it."""
