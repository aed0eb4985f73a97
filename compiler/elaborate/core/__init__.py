"""The state of an elaboration, in parts with one job each, and the environment in which a term is lowered."""
