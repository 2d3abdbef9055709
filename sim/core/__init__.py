"""Scenario, commands, events, world and rules."""
