"""Scenario files, and the photographs that they list."""
