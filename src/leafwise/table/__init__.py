"""Reading, auditing and encoding a table."""
