"""The account of a run that `shepherd report` gives as text, as JSON and on its page."""
