"""The shared simulator. It has no clock, files, SQL or display."""
