"""Pure: events, the fold to state and what is ready. No file, process or clock."""
