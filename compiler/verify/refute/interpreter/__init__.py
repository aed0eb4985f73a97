"""The refuter's own lazy interpreter of a Program."""
