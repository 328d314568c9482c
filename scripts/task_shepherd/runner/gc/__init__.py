"""What plans leave behind once they are over, and removing what can go."""
