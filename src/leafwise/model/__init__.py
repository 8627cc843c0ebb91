"""The fitted network, and the questions put to it."""
