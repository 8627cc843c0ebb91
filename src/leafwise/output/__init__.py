"""What a user reads or takes elsewhere: files, figures, the report and queries."""
