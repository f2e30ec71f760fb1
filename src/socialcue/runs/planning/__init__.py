"""Settle what each run will ask of a model or play to an agent, and whether that can be done."""
