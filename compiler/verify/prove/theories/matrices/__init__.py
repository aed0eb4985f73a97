"""Rules that take a function of a whole matrix to functions of simpler ones. Each looks at one atom.

properties   what is known of a matrix
factors      determinants and inverses of products, and of diagonal, triangular and small matrices
blocks       those of block matrices and of updates of rank one
kronecker    functions of a Kronecker product
functions    roots, exponentials, pseudo-inverses and spectra
spectra      products and extremes of a whole spectrum
"""

from .properties import Simplify, order

__all__ = ["Simplify", "order"]
