"""The lowering of each construct of the language."""
