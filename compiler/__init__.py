"""The Program and its passes. Pure: no training, no user data, no printing."""
