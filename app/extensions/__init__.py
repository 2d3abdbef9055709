"""Names, loads and isolates a user's own class."""
