"""What the workflow's rules call."""

from leafwise.jobs.processes.launch import snakefile

__all__ = ["snakefile"]
