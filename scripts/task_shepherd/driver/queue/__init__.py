"""Several plans under one driver, which share its agents, its limits and its screen."""
