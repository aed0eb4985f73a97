"""Notebooks and other programs."""
