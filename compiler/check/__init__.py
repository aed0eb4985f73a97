"""The errors that show once sizes have values."""
