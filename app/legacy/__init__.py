"""Logs of the Java RESCHU, read into the same events as a live trial."""
