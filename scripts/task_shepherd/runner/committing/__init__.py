"""The parts of a commit of the runner's: its message, one try at it, and what tools rewrote."""
