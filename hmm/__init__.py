"""Operator-state models: arrays in, arrays out."""
