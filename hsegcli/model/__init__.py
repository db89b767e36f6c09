"""The default model: its states, its error terms, its priors, and the one score that joins them."""
