"""Bayesian search over orders and parent sets."""
