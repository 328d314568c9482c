"""State as people read it."""
