"""Reading, checking and writing the files that people handle."""
