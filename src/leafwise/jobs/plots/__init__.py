"""Figures and tables of the metrics."""
