"""Snapshots of a workdir: what the guards compare, and what a check's result is evidence for."""
