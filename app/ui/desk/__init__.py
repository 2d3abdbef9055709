"""The launcher's pages. They import nothing heavy, so that the first is on screen at once."""
