"""GitLab, through `glab api`."""
