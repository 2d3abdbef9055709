"""What every other folder may use: errors, paths, progress, workers, users' files, screen text."""
