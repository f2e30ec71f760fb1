"""Play a script to an agent, and measure who spoke when in a live or a recorded call."""
