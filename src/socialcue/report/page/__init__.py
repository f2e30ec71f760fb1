"""The failure map: one HTML file that opens offline."""
