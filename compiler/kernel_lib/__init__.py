"""The kernel library: what generated kernels call, and the executors that run them.

Its modules import only NumPy, SciPy, Numba and each other, and each other only by relative imports. That lets
loader.py import the package again, under another name, for each precision and device (config.py), and lets
`eqc compile` carry it in one file (embedded.py). Generated code takes its names from cpu/exports.py or cuda/exports.py.
"""
