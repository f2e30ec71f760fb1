"""The routes to agents, which take calls."""
