"""Other instruments, and the check of the PC."""
