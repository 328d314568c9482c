"""What the actions and commands for pull requests share."""
