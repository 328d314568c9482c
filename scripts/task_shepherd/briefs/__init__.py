"""State as text for agents. The wording sits in `wording/`."""
