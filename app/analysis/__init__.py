"""What is computed from stored trials."""
