"""One trial: its configuration, its runner and what it records. None needs a window."""
