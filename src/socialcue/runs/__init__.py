"""Carry out a run, score it from its store, and open it again."""
