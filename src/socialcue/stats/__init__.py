"""Metrics as functions of per-item counts, with intervals and paired tests that respect recordings."""
