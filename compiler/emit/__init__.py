"""Prints a Plan as Numba source. `support` is the code that generated modules use."""
