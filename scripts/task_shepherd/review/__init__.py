"""What a review reads from the repository: the change, the policy and the house rules."""
