"""Simulated inputs with their truth, and how well the fits recover it. docs/simulate.md describes the designs."""
