"""How a sparse graph is passed to its kernels. It stands alone, so that a warm start imports no SymPy."""

RADIX = 4096
"""An entry's number is given as two digits in this base, because single precision cannot hold it whole."""
