"""What the routes to models and to agents share: addresses, keys, parameters, faults and prices."""
