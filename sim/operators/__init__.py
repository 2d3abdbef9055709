"""Synthetic operators and assistants."""
