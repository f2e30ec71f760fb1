"""Settle what each run will ask and call, and whether that can be done."""
