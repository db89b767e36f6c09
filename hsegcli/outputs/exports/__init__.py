"""Results for other tools: one module a format, each with `export(request)`."""
