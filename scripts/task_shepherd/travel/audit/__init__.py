"""Whether the evidence of a plan is for exactly the tree that a branch has."""
