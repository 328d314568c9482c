"""The one way state changes: lock, replay, decide, append."""
