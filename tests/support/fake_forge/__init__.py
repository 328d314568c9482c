"""A GitHub and a GitLab on loopback, over a real bare repository, for the real gh and glab."""
