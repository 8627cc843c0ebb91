"""DAGs, equivalence classes, background knowledge and metrics."""
