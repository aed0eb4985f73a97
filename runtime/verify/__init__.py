"""Judges the claims of files, in worker processes."""
