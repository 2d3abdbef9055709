"""The built-in signals, by where they come from."""

OF_THE_WORLD = ("waiting", "threatened", "longest_wait_s", "searching", "utilisation", "rating")
OF_THE_OUTLOOK = ("risk", "expected_wait_s", "hazard_s")
OF_GAZE = ("unseen_threat_s", "unseen_wait_s", "pupil", "gaze_loss")
