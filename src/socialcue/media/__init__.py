"""Inspect a recording, and turn a reference to a part of it into the bytes that a model gets."""
