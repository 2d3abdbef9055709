"""Fits, scores and compares operator-state models on stored trials."""
