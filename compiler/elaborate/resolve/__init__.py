"""Flat rows of syntax to terms whose names are resolved: one recursive-descent parser."""
