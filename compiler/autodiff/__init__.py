"""Replaces each derivative by the equations of reverse mode, or refuses it."""
