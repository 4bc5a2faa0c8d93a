"""Fast clustering of categorical and mixed tables."""
