"""Compiled counts, family scores and the G-test."""
