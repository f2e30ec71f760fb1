"""Carry each job through the limits, the retries and the budget to a worker."""
