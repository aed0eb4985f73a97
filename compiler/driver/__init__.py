"""The order of the passes, from a Program with symbolic sizes to one that can be scheduled."""
