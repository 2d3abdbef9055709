"""Measures and tables, as computed from stored trials."""
