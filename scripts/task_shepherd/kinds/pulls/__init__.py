"""Pull requests and issues: ship, follow, tracker and publish."""
