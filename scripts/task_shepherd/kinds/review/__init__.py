"""Reviews: rounds, clarity, reviewers in a graph, policy and house rules."""
