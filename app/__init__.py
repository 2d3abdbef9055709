"""The application: trials, storage, analysis, window and command line."""
