"""Factorial designs and their tests, on arrays. Nothing here knows the database."""
