"""The reviewed task's own segments: start, implement, verify and cleanup."""
