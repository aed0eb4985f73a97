"""What the library is compiled for. Numba takes these as constants.

loader.py gives each instance of the package its own values in place of these.
"""

IS_CUDA = False
DTYPE = "float32"
LANES = 8
"""The numbers in a SIMD register."""
REGISTERS = 16
"""How many SIMD registers a core has."""
