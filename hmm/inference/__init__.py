"""What a model says about a sequence of actions."""
