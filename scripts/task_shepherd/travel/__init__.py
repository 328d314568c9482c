"""Plans that travel between clones through a git remote, and the audit of their evidence."""
