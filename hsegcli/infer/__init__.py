"""Inference under the default model: segments, the search, the calls and the doubt."""
