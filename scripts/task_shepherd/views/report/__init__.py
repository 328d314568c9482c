"""The account of a plan that `shepherd report` gives as text, as JSON and on its page."""
