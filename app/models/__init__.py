"""Model files of both kinds, and the live estimator of the operator's state."""
