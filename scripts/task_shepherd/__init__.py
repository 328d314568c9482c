"""Takes a coding agent through a long task, one enforced step at a time."""
