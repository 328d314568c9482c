"""Cautions: what the runner saw in a step that passed, and a person should know."""
