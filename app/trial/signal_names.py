"""The built-in signals, by where they come from."""

OF_THE_WORLD = ("waiting", "threatened", "longest_wait_s", "searching", "utilisation", "rating")
OF_THE_OUTLOOK = ("risk", "expected_wait_s", "hazard_s")
OF_GAZE = ("unseen_threat_s", "unseen_wait_s", "pupil", "gaze_loss")

# As a methods section and the manual put them.
MEANINGS = {
    "waiting": "the number of vehicles waiting at a target",
    "threatened": "the number of routes that cross a hazard",
    "longest_wait_s": "the longest wait at a target so far (s)",
    "searching": "being in a visual task (0 or 1)",
    "utilisation": "the busy share of the last minute",
    "rating": "the last rating given",
    "risk": "the highest forecast chance of damage",
    "expected_wait_s": "the longest further wait that is forecast (s)",
    "hazard_s": "the least time until a vehicle enters a hazard (s)",
    "unseen_threat_s": "the longest that a threatened route has gone without a look (s)",
    "unseen_wait_s": "the longest that a waiting vehicle has gone without a look (s)",
    "pupil": "the mean pupil size over the last second",
    "gaze_loss": "the share of the last 5 s without valid gaze",
}
