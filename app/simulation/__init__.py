"""Batches of trials without a window."""
