"""The review engine: rounds of findings, who decides them, and when they stop."""
