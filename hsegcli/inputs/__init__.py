"""One reader a format, over one table opener."""
