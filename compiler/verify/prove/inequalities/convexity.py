"""Jensen's inequality for sums, integrals and a few terms, and its kin: Gibbs, the means, and log det."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import integration, kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Poly,
    add,
    conditions,
    is_natural,
    size_of,
    term,
    without,
)
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.definiteness import definiteness
from eqc.compiler.verify.prove.theories.intervals import NONNEGATIVE, POSITIVE
from eqc.compiler.verify.prove.theories.ranges import summands
from eqc.compiler.verify.prove.theories.smoothness import is_smooth, slope

from .evident import evident_signs
from .setting import Bound, Setting

_X = b.fresh(kinds.REAL)
"""The argument of a function of one number."""
_TOTALS = (kinds.SUM, kinds.INTEGRAL_OVER)


@dataclass(frozen=True)
class _Total:
    """`close(body)`, which is a sum, an integral, or the body itself."""

    body: Poly
    close: Callable[[Poly], Poly]
    context: Context
    variables: frozenset[Atom] = frozenset()


def _totals(p: Poly, context: Context) -> Iterator[_Total]:
    """Parts whose sum is `p`. One that is no sum has the terms that are none."""
    plain = ZERO
    for monomial, c in p.terms.items():
        own = [a for a, e in monomial if a.kind in _TOTALS and e == 1]
        if len(own) != 1:
            plain += term(monomial, c)
        elif own[0].kind == kinds.SUM:
            here, variables, (body,) = context.inside(own[0])
            guard = term((a, 1) for a in conditions(next(iter(body.terms))))
            each = term((x for x in body.factors if x not in guard.factors), c) * term(without(monomial, *own))
            yield _Total(each, partial(_summed, variables, guard), here, frozenset(variables))
        else:
            spaces, body = integration.opened(own[0])
            each = body * term(without(monomial, *own), c)
            yield _Total(each, partial(integration.integral_over, spaces), context, frozenset(spaces))
    yield _Total(plain, lambda q: q, context)


def _summed(variables: b.Variables, guard: Poly, body: Poly) -> Poly:
    return b.total(variables, guard * body)


def _readings(monomial: Monomial, variables: frozenset[Atom]) -> Iterator[tuple[Poly, Poly, Monomial]]:
    """A function, its argument, and the other factors."""
    own = [(a, e) for a, e in monomial if a.kind not in kinds.INDICATORS and (not variables or a.free & variables)]
    if exps := [(a, e) for a, e in own if a.kind == kinds.EXP]:
        yield f.exp(_X.poly), add(a.args[0] * e for a, e in exps), without(monomial, *(a for a, _ in exps))
    for a, e in own:
        if a.kind == kinds.LOG and e == 1:
            yield f.log(_X.poly, bool(a.name)), a.args[0], without(monomial, a)
        elif e != 1 and a.kind != kinds.EXP:
            yield term([(_X, e)]), a.args[0] if a.kind == kinds.BASE else a.poly, without(monomial, a)
        elif a.kind == kinds.MAXIMUM and e == 1 and not all(a.args):
            yield f.maximum(ZERO, _X.poly), add(a.args), without(monomial, a)
    for x in dict.fromkeys(x for a, _ in own if a.kind != kinds.ELEMENT for x in a.poly.inner(kinds.ELEMENT)):
        curve = b.substitute(term(factor for factor in own if x in factor[0].atoms), {x: _X.poly})
        if x.free <= term(monomial).free and curve.free.isdisjoint(variables) and (not variables or x.free & variables):
            yield curve, x.poly, tuple(factor for factor in monomial if x not in factor[0].atoms or factor not in own)


def _is_convex(curve: Poly, arguments: list[tuple[Poly, Context]], context: Context) -> bool:
    """On an interval that holds all the arguments."""
    signs = frozenset[int]().union(*(evident_signs(x, here) for x, here in arguments))
    if curve == f.maximum(ZERO, _X.poly):
        return True
    if signs == NONNEGATIVE and [a for a, e in curve.factors if e > 0] == [_X] and len(curve.factors) == 1:
        signs = POSITIVE  # a power is continuous at 0
    here = context.knowing([Fact(_X.poly, signs)]) if signs <= NONNEGATIVE else context
    if not is_smooth(curve, lambda a: a is _X, here):
        return False
    bend = slope(slope(curve, _X), _X)
    return bool(bend) and evident_signs(bend, here) <= NONNEGATIVE


def by_jensen(p: Poly, setting: Setting) -> Iterator[Bound]:
    """Σ w φ(x) ≥ W φ(Σ w x / W) for a convex φ, where W = Σ w."""
    groups: dict[Poly, dict[tuple[int, Poly], Poly]] = {}
    totals = list(_totals(p, setting.context))
    for k, total in enumerate(totals):
        for monomial, c in total.body.terms.items():
            for curve, x, rest in dict.fromkeys(_readings(monomial, total.variables)):
                weights = groups.setdefault(curve, {})
                weights[k, x] = weights.get((k, x), ZERO) + term(rest, c)
    for curve, weights in groups.items():
        for sign in (1, -1):
            parts = [
                (totals[k], x, w * sign)
                for (k, x), w in weights.items()
                if w and evident_signs(w * sign, totals[k].context) <= NONNEGATIVE
            ]
            choices = [[part] for part in parts if part[0].variables]
            is_between = 1 < len(parts) < len(weights)  # a few terms are of use only against one more
            for chosen in [parts, *choices] if is_between or len(choices) > 1 else choices:
                if (gap := _jensen_gap(curve * sign, chosen, setting)) is not None:
                    yield "use Jensen's inequality", p - gap


def _jensen_gap(curve: Poly, parts: list[tuple[_Total, Poly, Poly]], setting: Setting) -> Poly | None:
    """The greater side of Jensen's inequality less the other. A part is where it is summed, an argument, a weight."""
    if not _is_convex(curve, [(x, total.context) for total, x, _ in parts], setting.context):
        return None
    mass = setting.simplified(add(total.close(w) for total, _, w in parts))
    moment = setting.simplified(add(total.close(w * x) for total, x, w in parts))
    if not (setting.is_positive(mass) and _is_finite(mass, setting) and _is_finite(moment, setting)):
        return None
    if not all(setting.under(total.context).has_value(q) for total, x, w in parts for q in (x, w)):
        return None
    whole = add(total.close(w * b.substitute(curve, {_X: x})) for total, x, w in parts)
    return whole - mass * b.substitute(curve, {_X: moment * f.power(mass, -1)})


def _is_finite(p: Poly, setting: Setting) -> bool:
    """An integral is known to converge if the goal needs it."""
    return setting.has_value(p) and set(p.inner(kinds.INTEGRAL_OVER)) <= setting.goal.atoms


def by_gibbs(p: Poly, setting: Setting) -> Iterator[Bound]:
    """Σ w u ≥ −W log(Σ w exp(−u) / W). Where w is 0, w exp(−u) may have any value that is not negative."""
    sums = {m: c for m, c in p.terms.items() if any(a.kind in _TOTALS and e == 1 for a, e in m)}
    logs = {m: c for m, c in sums.items() if any(a.kind in _TOTALS and a.poly.inner(kinds.LOG) for a, _ in m)}
    for part in dict.fromkeys((Poly(logs), Poly(sums))) if setting.goal.inner(kinds.LOG) else ():
        for total in _under_one(part, setting.context) if part else ():
            here = setting.under(total.context)
            body = here.simplified(total.body)
            for weight in _weights(body, total.variables):
                u = body * f.power(weight, -1)
                tilted = weight * here.simplified(f.exp(-u))
                if not all(here.is_nonnegative(x) and here.has_value(x) for x in (weight, tilted)):
                    continue
                mass, moment = (setting.simplified(total.close(x)) for x in (weight, tilted))
                if setting.is_positive(mass) and _is_finite(mass, setting) and _is_finite(moment, setting):
                    lower = mass * (f.log(mass) - f.log(moment))
                    yield "use Jensen's inequality for the logarithm", p - part + lower


def _under_one(p: Poly, context: Context) -> Iterator[_Total]:
    for s in summands(p, context):
        yield _Total(s.body, partial(b.sum_over, s.index, s.lo, s.hi), s.context, frozenset([s.index]))
    for spaces, body in integration.integrands(p):
        yield _Total(body, partial(integration.integral_over, spaces), context, frozenset(spaces))


def _weights(body: Poly, variables: frozenset[Atom]) -> list[Poly]:
    """What multiplies a logarithm; or if there is none, what multiplies every term."""
    found = [
        term(without(monomial, a), size_of(c))
        for monomial, c in body.terms.items()
        for a, e in monomial
        if a.kind == kinds.LOG and e == 1 and a.free & variables
    ]
    if body and not found:
        c, common, _ = f.content(body)
        found = [term((x for x in common if x[0].positive or not is_natural(x[1])), size_of(c))]
    return [w for w in dict.fromkeys(found) if not any(map(conditions, w.terms))][:2]


def by_arithmetic_mean(a: Atom, setting: Setting) -> Iterator[Bound]:
    """An upper bound on a product of numbers that are not negative, or on a positive power of one."""
    product, exponent = (a.args[0].single, a.args[1]) if a.kind == kinds.POW else (a, ONE)
    if product and product.kind == kinds.PROD and setting.is_positive(exponent) and setting.goal.inner(kinds.SUM):
        here, (k,), (body, lo, hi) = setting.context.inside(product)
        if setting.under(here).is_nonnegative(body) and setting.is_positive(count := hi - lo + 1):
            mean = b.sum_over(k, lo, hi, body) * f.power(count, -1)
            yield "the geometric mean is at most the arithmetic one", f.raised(mean, count * exponent)


def by_log_det(p: Poly, setting: Setting) -> Iterator[Bound]:
    """log det is concave: log det M ≤ log det S + tr S⁻¹(M − S), for definite M and S."""
    definite = [a for a in setting.goal.inner(kinds.DET) if definiteness(a.args[0], setting.context) == POSITIVE]
    for a in definite:
        logarithm = next((x for x, _ in p.factors if x.kind == kinds.LOG and x.args[0] == a.poly), None)
        powers = (p.by_powers(logarithm) or {}) if logarithm else {}
        if not logarithm or set(powers) - {0} != {1} or not setting.has_value(a.poly):
            continue
        own, weight = Matrix.of(a.args[0]), powers[1]
        others = [Matrix.of(x.args[0]) for x in definite if x is not a and setting.has_value(x.poly)]
        for other, inverse, log_det in _tangent_points(own, [x for x in others if x.rows == own.rows]):
            if setting.is_nonnegative(-weight):
                bound = log_det + (inverse @ (own - other)).trace()
            elif setting.is_nonnegative(weight):
                bound = log_det + (own.inverse() @ (own - other)).trace()
            else:
                break
            yield "log det lies below its tangent", p + weight * (bound - logarithm.poly)


def _tangent_points(own: Matrix, others: list[Matrix]) -> Iterator[tuple[Matrix, Matrix, Poly]]:
    """Definite matrices, each with its inverse and the logarithm of its determinant."""
    yield from ((x, x.inverse(), f.log(x.determinant(), True)) for x in others)
    size, k = own.rows, b.fresh()
    diagonals: list[Callable[[Poly], Poly]] = [lambda _: ONE, lambda _: own.trace() * f.power(size, -1)]
    diagonals.append(lambda i: own.at(i, i))
    for entry in diagonals if not others else ():
        matrix, inverse = (_diagonal(size, entry, power) for power in (1, -1))
        yield matrix, inverse, b.sum_over(k, ONE, size, f.log(entry(k.poly)))


def _diagonal(size: Poly, entry: Callable[[Poly], Poly], power: int) -> Matrix:
    return Matrix(size, size, lambda i, j: f.zero(i - j) * f.power(entry(i), power))
