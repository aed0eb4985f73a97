"""The series of an atom that is smooth at h = 0, or that is one of the functions of a matrix whose series is known."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.derivatives import by_inverse
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ZERO, Atom, NoProof, Poly
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.definiteness import is_symmetric
from eqc.compiler.verify.prove.theories.matrices import Simplify
from eqc.compiler.verify.prove.theories.smoothness import is_smooth, slope

from .series import Series


@dataclass(frozen=True)
class Taylor:
    h: Atom
    precision: int
    context: Context
    simplify: Simplify

    def of(self, p: Poly) -> Series:
        if (a := p.single) and a.kind == kinds.INVERSE:
            return self._of_inverse(Matrix.of(a.args[0]), *a.args[1:])
        if a and a.kind == kinds.OPAQUE and a.name == MatrixOp.EXPM:
            return self._of_exponential(Matrix.of(a.args[0]), *a.args[1:])
        return self._by_derivatives(p)

    def _at_zero(self, p: Poly) -> Poly:
        return self.simplify(b.substitute(p, {self.h: ZERO}), self.context)

    def _is_smooth(self, p: Poly) -> bool:
        return is_smooth(p, lambda a: a is self.h, self.context, self._at_zero)

    def _by_derivatives(self, p: Poly) -> Series:
        """As far as they have formulas."""

        def is_regular(a: Atom) -> bool:
            determinant = b.of_matrix(kinds.DET, a.args[0]) if a.kind == kinds.ADJUGATE else ZERO
            return 0 not in self.context.signs(self._at_zero(determinant))

        if not self._is_smooth(p):
            raise NoProof
        coefficients = [self._at_zero(p)]
        with suppress(NoProof):
            for k in range(1, self.precision):
                p = slope(b.rewrite(p, is_regular, by_inverse), self.h) * Fraction(1, k)
                coefficients.append(self._at_zero(p))
        return Series.of(enumerate(coefficients), len(coefficients))

    def _of_inverse(self, matrix: Matrix, i: Poly, j: Poly) -> Series:
        degree = min(matrix.body.by_powers(self.h) or [0])
        matrix *= f.power(self.h.poly, -degree)
        entry = matrix.inverse().at(i, j)
        series = self._by_derivatives(entry) if self._is_smooth(entry) else self._of_resolvent(matrix, i, j)
        return series.shifted(-degree)

    def _of_resolvent(self, matrix: Matrix, i: Poly, j: Poly) -> Series:
        """(G + hI)⁻¹ = (I − G⁺G) / h + G⁺ − h G⁺² + …, for a symmetric G."""
        identity = Matrix.identity(matrix.rows)
        g = Matrix.of((matrix - identity * self.h.poly).array)
        if self.h in g.array.atoms or self.h in i.atoms | j.atoms or not is_symmetric(g.array, self.context):
            raise NoProof
        power = inverse = g.applied(MatrixOp.PINV_T).T
        terms = [(-1, (identity - inverse @ g).at(i, j))]
        for k in range(self.precision - 1):
            terms.append((k, power.at(i, j)))
            power = power @ inverse * -1
        return Series.of(terms, self.precision - 1)

    def _of_exponential(self, matrix: Matrix, i: Poly, j: Poly) -> Series:
        """Of a matrix that tends to 0."""
        if not self._is_smooth(matrix.array) or Matrix.of(self._at_zero(matrix.array)).body:
            raise NoProof
        total = power = Matrix.identity(matrix.rows)
        for k in range(1, self.precision):
            power = power @ matrix * Fraction(1, k)
            total += power
        return self._by_derivatives(total.at(i, j))
