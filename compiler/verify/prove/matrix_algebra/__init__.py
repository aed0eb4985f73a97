"""Identities of matrices, decided in the free algebra: sums over indices are read back as words in matrices.

words         polynomials in letters that do not commute
networks      sums over indices as words, and back
groebner      completion of relations to rewriting rules
axioms        the relations: what inverses, roots and factors are, and what is assumed
traces        closed words, which may be rotated and transposed
determinants  the simplest matrix with the same determinant, up to known factors
normal_form   all of these, applied throughout a polynomial
"""

from .normal_form import MatrixAlgebra

__all__ = ["MatrixAlgebra"]
