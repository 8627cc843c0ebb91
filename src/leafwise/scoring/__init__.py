"""The one score of a family, its forms and its prior."""
