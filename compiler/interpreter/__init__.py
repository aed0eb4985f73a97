"""The reference interpreter, which every pass and back end is tested against."""
