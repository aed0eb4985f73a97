"""Passes that choose another algorithm or storage for the same values."""
