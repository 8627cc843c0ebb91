"""Atomic files, compilation, devices, progress, provenance and threads."""
