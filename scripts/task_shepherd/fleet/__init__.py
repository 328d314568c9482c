"""Running pushed plans in CI jobs, and answering their requests by comments on the forge."""
