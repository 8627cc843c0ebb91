"""Discrete SCORE: a causal order, found by removing one leaf at a time."""
