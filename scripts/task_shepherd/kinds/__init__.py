"""One folder for each feature, with its pure model, its actions, its briefs and their wording."""
