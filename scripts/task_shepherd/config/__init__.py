"""The user's configuration, which holds for every plan, and the skills that it may name."""
