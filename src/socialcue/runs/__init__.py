"""Plan a run, get its responses and score them. `running` takes those steps in turn."""
