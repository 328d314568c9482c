"""The worktrees that a plan works in: setting them up, losing them, and what they hold."""
