"""A BIDS dataset that is safe to publish."""
