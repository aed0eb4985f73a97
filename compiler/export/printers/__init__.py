"""From graphs of array operations to the source of one framework."""
