"""Multinomial regression on interaction terms that are grown as needed."""
