"""The result of a fit: its types, and how it is stored and read back."""
