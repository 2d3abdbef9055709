"""Scenarios, screen text and the default model."""
