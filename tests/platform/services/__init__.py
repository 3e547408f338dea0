"""Real servers for the platform tests, each on loopback."""
