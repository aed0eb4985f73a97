"""A rule for each construct of the language: a term and an Env in, a Value out. table.py lists them."""
