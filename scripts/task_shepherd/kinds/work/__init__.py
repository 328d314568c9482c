"""The plain kind of segment: one step, done as its author's instructions say."""
