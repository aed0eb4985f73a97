"""Prints a plan as Numba kernels for the CPU."""
