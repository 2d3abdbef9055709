"""Models of individual users. They play through the same commands as people."""
