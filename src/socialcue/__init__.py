"""Test whether an audio-visual model can take part in a conversation."""
