"""A small kind that `test_new_kind.py` copies into the package, to show what a new kind needs."""
