"""`shepherd inbox`: everything that needs the user, across plans."""
