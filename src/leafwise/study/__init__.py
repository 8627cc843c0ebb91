"""The steps from a table to a graph."""
