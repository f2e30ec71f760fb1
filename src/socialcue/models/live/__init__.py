"""Agents that listen to a stream and start to speak by themselves."""
