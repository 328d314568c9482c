"""Plans from templates: the bundled ones, a team's and the user's own."""
