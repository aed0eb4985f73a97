"""From index equations to operations on whole arrays."""
