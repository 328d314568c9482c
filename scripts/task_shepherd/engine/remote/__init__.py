"""What the kinds that work with a remote share: ship, tracker, follow and publish."""
