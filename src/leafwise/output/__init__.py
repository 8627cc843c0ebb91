"""The result, its folder and its exports."""
