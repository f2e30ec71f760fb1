"""Strict stand-ins on loopback. Each rejects what its service would, and decodes the rest."""
