"""Text files and tables, as people save and type them."""
