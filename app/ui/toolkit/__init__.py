"""The window, the frame loop, drawing and widgets. None knows the mission's layout."""
