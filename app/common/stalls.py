"""How long a gap between two frames must be to count."""

STALL_MS = 50  # three frames; it is logged
STALLED_MS = 1000  # the program could not run, so the mission's clock holds over it
