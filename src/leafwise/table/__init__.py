"""The encoded table, its limits and its storage."""
