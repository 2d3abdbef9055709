"""Brings in Java logs and other stations' databases."""
