"""Fitting, choosing and scoring models."""
