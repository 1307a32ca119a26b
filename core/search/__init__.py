"""What every algorithm is given, and what it gives back."""
