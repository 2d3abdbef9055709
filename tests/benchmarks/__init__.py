import app.ui  # noqa: F401  (before pygame, so that it does not greet on stdout)
