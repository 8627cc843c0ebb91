"""The rules of the audit, one to a module."""
