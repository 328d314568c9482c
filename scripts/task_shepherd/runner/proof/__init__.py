"""Proof: comparing the checks before a step with the checks after it."""
