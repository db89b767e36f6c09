"""One writer a format; the picture and the report."""
