"""Each panel draws a view of the mission and turns clicks into commands."""
