"""Prints a Plan as Numba source, which calls the kernel library. Begin at driver.py."""
