"""Turn any recording into one conversation. `build` and `observe` both start here."""
