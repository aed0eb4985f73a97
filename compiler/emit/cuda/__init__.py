"""Prints a plan as Numba CUDA kernels."""
