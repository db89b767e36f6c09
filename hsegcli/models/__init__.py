"""States, emissions, transitions, and the YAML that chooses them."""
