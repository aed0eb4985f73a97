"""A mean over a standard normal source, with its elements taken as one vector.

Where they occur only as √S ε, that product is the variable, with the covariance S, and no root is left.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import integration, kinds, tensors
from eqc.compiler.verify.prove.terms.from_ir import Translator
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Poly, atom, term, without

from .gaussian_integrals import standard_density
from .normal import Normal, is_elementary

_CORRELATED = -1
"""The copy of a source that stands for √S ε."""


@dataclass(frozen=True)
class NormalSource:
    name: str
    translator: Translator
    is_symmetric: Callable[[Poly], bool]
    is_definite: Callable[[Poly], bool]
    """What is known of an array."""

    def mean(self, p: Poly) -> Poly | None:
        """Of one term, if it is elementary or a function of one linear form."""
        correlated = self._correlated(p)
        if not (found := self._over_a_variable(correlated[0] if correlated else p)):
            return None
        w, space, body = found
        if not correlated:
            return _exactly(Normal(w, space), body)
        covariance = Matrix.of(correlated[1])
        normal = Normal(w, space, lambda i, j: f.coincide(i[:-1], j[:-1]) * covariance.at(i[-1], j[-1]))
        if (value := _exactly(normal, body)) is not None or len(tensors.sizes_of(space)) > 1:
            return value
        if not (all(is_elementary(monomial, w) for monomial in body.terms) and self.is_definite(correlated[1])):
            return None
        x = Matrix(covariance.rows, ONE, lambda k, _: tensors.component(w, k))
        square = (x.T @ covariance.inverse() @ x).at(ONE, ONE) + covariance.rows * f.log(f.PI * 2)
        density = f.exp(square * -f.HALF) * f.power(covariance.determinant(), -f.HALF)
        return integration.integral_over({w: space}, density * body)

    def as_integral(self, p: Poly) -> Poly | None:
        """If there are rules for such an integral."""
        if not (found := self._over_a_variable(p)):
            return None
        w, space, body = found
        if not all(is_elementary(m, w) or integration.is_unspecified(m, [w]) for m in body.terms):
            return None
        return integration.integral_over({w: space}, standard_density(w, space) * body)

    def _is_draw(self, a: Atom, copies: tuple[int, ...] = (0,)) -> bool:
        return a.kind == kinds.ELEMENT and f.tensor_of(a) == self.name and getattr(a.name, "copy", 0) in copies

    def _over_a_variable(self, p: Poly) -> tuple[Atom, Poly, Poly] | None:
        """The variable has the axes along which the draws differ. None if there is no more than one draw."""
        draws = [a for a in p.inner(kinds.ELEMENT) if self._is_draw(a, (0, _CORRELATED))]
        if not draws:
            return None
        first, shared = draws[0], 0
        last = len(first.args) - (not self._is_draw(first))
        while shared < last and first.args[shared].free <= p.free and len({a.args[shared] for a in draws}) == 1:
            shared += 1
        found = self.translator.space_of(self.name, first.args[:shared]) if shared < len(first.args) else None
        if not found:
            return None
        space, start = found[0], atom(kinds.LOCATION, *found[1].factors[0][0].args, name=first.name)
        w = tensors.variable_in(space)
        return w, space, tensors.abstracted(p, start, w, space)

    def _correlated(self, p: Poly) -> tuple[Poly, Poly] | None:
        """With a copy of the source for each √S ε; and S."""
        matrices: set[Poly] = set()

        def is_form(a: Atom) -> bool:
            return a.kind == kinds.SUM and any(self._is_draw(x) for x, _ in a.args[0].factors)

        def absorbed(a: Atom) -> Poly:
            variables, (body,) = b.opened(a)
            ((monomial, c),) = body.terms.items()
            for draw in (x for x, e in monomial if self._is_draw(x) and e == 1 and x.args):
                j = draw.args[-1].single
                limits = b.limits(j, monomial) if j in variables and j else None
                root = next((x for x, e in monomial if _is_root(x) and e == 1 and x.args[2] == draw.args[-1]), None)
                if j and limits and root and limits[:2] == (ONE, Matrix.of(root.args[0]).rows) == self._ends(draw):
                    moved = f.copy_of(atom(draw.kind, *draw.args[:-1], root.args[1], name=draw.name), _CORRELATED)
                    rest = term(without(limits[2], draw, root), c) * moved
                    if j not in rest.free | root.args[0].free:
                        matrices.add(root.args[0])
                        return b.total((v for v in variables if v is not j), rest)
            return a.poly

        if not any(map(_is_root, p.atoms)):
            return None
        q = p
        while (changed := b.rewrite(q, is_form, absorbed)) != q:
            q = changed
        if len(matrices) != 1 or any(map(self._is_draw, q.atoms)):
            return None
        (matrix,) = matrices
        is_fixed = matrix.free <= p.free and not any(f.tensor_of(a) == self.name for a in matrix.atoms)
        return (q, matrix) if is_fixed and self.is_symmetric(matrix) else None

    def _ends(self, draw: Atom) -> tuple[Poly, Poly]:
        axis, scope = (
            self.translator.program.tensors[self.name].axes[-1],
            self.translator.own_scope(self.name, draw.args),
        )
        return self.translator.scalar(axis.lo, scope), self.translator.scalar(axis.hi, scope)


def _exactly(normal: Normal, p: Poly) -> Poly | None:
    value = normal.expectation(p)
    return normal.along_one_form(p) if value is None else value


def _is_root(a: Atom) -> bool:
    return a.kind == kinds.OPAQUE and a.name == MatrixOp.ROOT
