"""Whole statements to parts of a Program or a Theory: declarations, definitions, steps and claims."""
