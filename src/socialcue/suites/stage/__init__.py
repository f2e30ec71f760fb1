"""Render scripted scenes into a suite."""
