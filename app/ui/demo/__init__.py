"""A synthetic operator who plays in the window."""
