"""`shepherd run`: a new agent process for each step, as far as a plan goes without the user."""
