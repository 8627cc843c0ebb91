"""Compiled counts and the G-test."""
