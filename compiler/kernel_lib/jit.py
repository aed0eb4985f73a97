"""The decorator for functions that kernels call, with the options of the configured device."""

from numba.extending import register_jitable

from .config import IS_CUDA

CPU_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "no_rewrites": True, "no_cfunc_wrapper": True}
helper = register_jitable if IS_CUDA else register_jitable(**CPU_OPTIONS)
"""Python can still call the function, and Numba compiles it when a kernel first does."""
