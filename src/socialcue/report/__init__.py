"""From finished runs to a decision: the terminal profile, the comparison, the gate and the pages."""
