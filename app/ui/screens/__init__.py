"""What fills the window: the launcher, a mission."""
