"""Checkpoints: the stored content of a workdir as a step began or ended."""
