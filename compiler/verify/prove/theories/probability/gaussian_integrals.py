"""Integrals over all real tensors w with a factor exp(−½ wᵀAw), where A is known to be positive definite.

That factor is a multiple of a normal density. If the other factors are elementary, the integral has a closed form. If
they hold a function without a formula, it is brought to a standard normal variable.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import integration, kinds, tensors
from eqc.compiler.verify.prove.terms.derivatives import by_component
from eqc.compiler.verify.prove.terms.integration import integral_over, varying
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Monomial, Poly, term
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.definiteness import definiteness
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE

from .normal import Normal, exponent, is_elementary

Simplify = Callable[[Poly, Context], Poly]


@dataclass(frozen=True)
class Bell:
    """exp(−½ wᵀAw) is `mass` times the density of `normal`."""

    normal: Normal
    mass: Poly
    covariance: Matrix | None = None
    """None if it is diagonal."""


def bell(
    w: Atom, space: Poly, quadratic: Poly, simplify: Simplify, context: Context, known: Context | None = None
) -> Bell | None:
    """The result holds wherever `context` does, near any point at which `known` does too."""
    if not quadratic or tensors.integers_of(space):
        return None
    known = known or context
    (rows, at, inside), (columns, other, also) = tensors.position_in(space), tensors.position_in(space)
    here = context.given(inside * also)
    entry = simplify(-by_component(by_component(quadratic, w, at), w, other), here)
    if not any(simplify(entry, here.given(f.nonzero(i - j))) for i, j in zip(at, other, strict=True)):
        diagonal = simplify(b.substitute(entry, dict(zip(columns, at, strict=True))), context.given(inside))
        if known.given(inside).signs(simplify(diagonal, known.given(inside))) != POSITIVE:
            return None
        normal = Normal(w, space, precision=lambda own: b.substitute(diagonal, dict(zip(rows, own, strict=True))))
        return Bell(normal, f.exp(b.total(rows, inside * (f.log(f.PI * 2) - f.log(diagonal))) * f.HALF))
    if len(at) != 1 or not known.signs(size := tensors.sizes_of(space)[0]) <= NONNEGATIVE:
        return None
    precision = Matrix.over((rows[0], columns[0]), entry, size, size)
    if definiteness(simplify(precision.array, known), known) != POSITIVE:
        return None
    covariance = precision.inverse()
    mass = f.exp(size * f.log(f.PI * 2) * f.HALF) * f.power(precision.determinant(), -f.HALF)
    return Bell(Normal(w, space, lambda i, j: covariance.at(*i, *j)), mass, covariance)


def standard_density(w: Atom, space: Poly) -> Poly:
    variables, at, inside = tensors.position_in(space)
    return f.exp(b.total(variables, inside * (tensors.component(w, *at) ** 2 + f.log(f.PI * 2))) * -f.HALF)


def along_each(a: Atom, context: Context) -> Iterator[tuple[Atom, Poly, Monomial, Callable[[Poly], Poly]]]:
    """Each variable of an integral, its space, the factors that have it, and the rest of the work on their integral."""
    spaces, body = integration.opened(a, context.variables | a.free)
    ((monomial, c),) = body.terms.items()
    for w, space in spaces.items():
        own, rest = varying(monomial, [w])
        later = {v: of for v, of in spaces.items() if v is not w}
        yield w, space, own, partial(_finished, later, rest * c)


def _finished(later: integration.Spaces, rest: Poly, value: Poly) -> Poly:
    return integral_over(later, value * rest)


def evaluated(a: Atom, context: Context, simplify: Simplify, known: Context | None = None) -> Poly | None:
    for w, space, own, finish in along_each(a, context):
        quadratic, rest = exponent(own, w, 2)
        found = bell(w, space, quadratic, simplify, context, known) if is_elementary(own, w) else None
        if found and (mean := found.normal.expectation(term(rest))) is not None:
            return finish(found.mass * mean)
    return None


def standardised(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """With w = C b + √C ε."""
    for w, space, own, finish in along_each(a, context):
        if not integration.is_regular(own, {w: space}):
            continue
        quadratic, rest = exponent(own, w, 2)
        linear, rest = exponent(rest, w, 1)
        if not (found := bell(w, space, quadratic, simplify, context)):
            continue
        variables, at, _ = tensors.position_in(space)
        if linear or found.covariance or found.normal.precision(at) != ONE:
            value = tensors.value(variables, found.normal.shift(linear, at) + _noise(found, at), space)
            mean = integral_over({w: space}, standard_density(w, space) * b.substitute(term(rest), {w: value}))
            return finish(found.mass * found.normal.gain(linear) * mean)
    return None


def by_stein(a: Atom, context: Context, simplify: Simplify) -> Poly | None:
    """For a standard normal variable, E[wᵢ g] = E[∂ᵢ g]. That takes the polynomial factors away."""
    for w, space, own, finish in along_each(a, context):
        quadratic, rest = exponent(own, w, 2)
        if not quadratic or tensors.integers_of(space) or not integration.is_regular(own, {w: space}):
            continue
        variables, at, inside = tensors.position_in(space)
        square = b.total(variables, inside * tensors.component(w, *at) ** 2)
        if not simplify(quadratic * 2 + square, context) and (slope := _lowered(w, rest)) is not None:
            return finish(integral_over({w: space}, f.exp(quadratic) * slope))
    return None


def _noise(found: Bell, at: tuple[Poly, ...]) -> Poly:
    w = found.normal.w
    if found.covariance is None:
        return tensors.component(w, *at) * f.power(found.normal.precision(at), -f.HALF)
    column = Matrix(found.covariance.rows, ONE, lambda k, _: tensors.component(w, k))
    return (found.covariance.applied(MatrixOp.ROOT) @ column).at(at[0], ONE)


def _lowered(w: Atom, monomial: Monomial) -> Poly | None:
    """∂ᵢ g for wᵢ g, if that has fewer components as factors."""

    def components(factors: Monomial) -> list[Atom]:
        flat = next(iter(b.flattened(factors)[1].terms), ())
        own = ((a, e) for a, e in flat if a is w or (a.kind == kinds.COMPONENT and a.args[0] == w.poly))
        return [a for a, e in own for _ in range(int(e))]

    if not (found := components(monomial)) or not all(integration.is_smooth(a, [w]) for a, _ in monomial):
        return None
    slope = by_component(term((*monomial, (found[0], -1))), w, found[0].args[1:])
    return slope if all(len(components(factors)) < len(found) for factors in slope.terms) else None
