"""Matrices and quadratic forms that are positive by the way that they are built.

kernels   the entries of matrices that are known to be semidefinite
squares   a sum, read as the squared length of a vector
gram      a polynomial, read as a semidefinite form in such vectors
matrices  the signs of a matrix, of a form and of a spectrum
"""

from .gram import terms_by_core
from .kernels import LEAST_EIGENVALUE, assumed_matrices, is_symmetric
from .matrices import (
    definiteness,
    halves,
    new_vector,
    quadratic_form,
    signs_of_form,
    signs_of_matrix_function,
    signs_of_squares,
    squares_in,
    without_an_inverse,
)
from .squares import SLOTS, Square

__all__ = [
    "LEAST_EIGENVALUE",
    "SLOTS",
    "Square",
    "assumed_matrices",
    "definiteness",
    "halves",
    "is_symmetric",
    "new_vector",
    "quadratic_form",
    "signs_of_form",
    "signs_of_matrix_function",
    "signs_of_squares",
    "squares_in",
    "terms_by_core",
    "without_an_inverse",
]
