"""Model files: finding, reading and checking them."""
