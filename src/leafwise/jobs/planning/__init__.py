"""From a config to the files that the workflow makes, and what each job needs."""
