"""Starting Snakemake and the workers, and the lock on a folder."""
