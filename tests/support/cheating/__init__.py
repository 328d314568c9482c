"""Shortcuts and honest workflows on small real projects, and a way to play them."""
