"""Derivatives of polynomials. That of a named tensor's element stays a `derivative` atom until it is unfolded.

To vary a tensor is to add something to it, whether it has equations or not. Its `place` atoms say where.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from eqc.compiler.ir.program import reachable

from . import binders as b
from . import constructors as f
from .dependence import Dependence
from .polynomial import INDICATORS, ONE, ZERO, Atom, Monomial, Number, Poly, Stuck, add, atom, may_fail, multiply, term

Leaf = Callable[[Atom], Poly]

_FLAT = INDICATORS | {"floor", "whole", "item", "permuted", "sg"}
_SMOOTH = {"exp", "sin", "cos", "tanh", "arctan", "erf", "real", "index", "sum", "call", "output", "slot", "array"}
_SLOPES: dict[str, Callable[[Poly, Poly], Poly]] = {  # from the argument and the result
    "base": lambda x, y: ONE,
    "exp": lambda x, y: y,
    "log": lambda x, y: f.power(x, -1),
    "sin": lambda x, y: f.cos(x),
    "cos": lambda x, y: -f.BUILDERS["sin"](x),
    "tanh": lambda x, y: ONE - y * y,
    "arctan": lambda x, y: f.power(x * x + 1, -1),
    "erf": lambda x, y: f.exp(-x * x) * f.power(f.PI, -f.HALF) * 2,
    "lgamma": lambda x, y: atom("polygamma", ZERO, x).poly,
    "abs": lambda x, y: f.sign(x),
}


def derivative(p: Poly, leaf: Leaf) -> Poly:
    """`leaf` gives that of an `element`, a `derivative` or a real variable."""

    @cache
    def of_atom(a: Atom) -> Poly:
        if a.kind in ("element", "derivative", "real"):
            return leaf(a)
        if a.kind in _FLAT or not a.args:
            return ZERO
        if a.kind in _SLOPES:
            inner = of(a.args[0])
            return inner and _SLOPES[a.kind](a.args[0], a.poly) * inner
        return _compound(a, of)

    def of_monomial(monomial: Monomial, c: Number) -> Poly:
        return add(term((*monomial, (a, -1)), c * e) * of_atom(a) for a, e in monomial if of_atom(a))

    def of(q: Poly) -> Poly:
        return _by_inverses(add(of_monomial(monomial, c) for monomial, c in q.terms.items()))

    return of(p)


def _compound(a: Atom, of: Callable[[Poly], Poly]) -> Poly:
    variables, args = b.opened(a) if a.bound else ((), a.args)
    match a.kind, args:
        case "sum", (body,):
            return b.total(variables, of(body))
        case "maximum", (x, y):  # a tie goes to the first
            return f.at_least(x - y) * of(x) + f.above(y - x) * of(y)
        case "pow", (base, exponent):
            by_exponent = of(exponent) and of(exponent) * f.nonzero(base) * f.log(base) * a.poly
            return exponent * f.raised(base, exponent - 1) * of(base) + by_exponent
        case "polygamma", (order, x):
            return atom("polygamma", order + 1, x).poly * of(x)
        case "prod", (body, lo, hi):
            (k,), j = variables, b.fresh()
            other = b.substitute(body, {k: j.poly})
            others = b.product(j, other, lo, k.poly - 1) * b.product(j, other, k.poly + 1, hi)
            return b.sum_over(k, lo, hi, of(body) * others)
        case "det", (matrix,):
            return _along(matrix, of, lambda i, j: b.of_matrix("adjugate", matrix, j, i))
        case "inverse", (matrix, m, n):
            return -_along(
                matrix, of, lambda i, j: b.of_matrix("inverse", matrix, m, i) * b.of_matrix("inverse", matrix, j, n)
            )
        case "call", (_, _, *arguments):
            return add(_along(x, of, lambda *at, k=k: _slope_of_call(a, k, at)) for k, x in enumerate(arguments))
        case "integral", (body, lo, hi):
            return _of_integral(a, variables[0], body, lo, hi, of)
        case "array", (body, *_):
            return of(body)  # only to see whether it varies
    if a.kind == "average" or any(map(of, args)):
        raise Stuck
    return ZERO


def _along(whole: Poly, of: Callable[[Poly], Poly], slope: Callable[..., Poly]) -> Poly:
    """The chain rule through each entry of an argument."""
    if not (whole.single and whole.single.kind == "array"):
        return of(whole) * slope()
    variables, (body, *sizes) = b.opened(whole.single)
    change = of(body)
    change = change and change * slope(*(variable.poly for variable in variables))
    for variable, size in zip(variables, sizes, strict=True):
        change *= f.within(ONE, variable.poly, size)
    return b.total(variables, change)


def _slope_of_call(call: Atom, argument: int, at: tuple[Poly, ...]) -> Poly:
    out, slots, *arguments = call.args
    return atom("call", out, slots * atom("slot", *at, name=argument).poly, *arguments).poly


def _of_integral(a: Atom, x: Atom, body: Poly, lo: Poly, hi: Poly, of: Callable[[Poly], Poly]) -> Poly:
    """Leibniz's rule, for an integrand that is smooth everywhere, on a finite interval."""
    inner, ends = of(body), [(end, of(end) * sign) for end, sign in ((lo, -1), (hi, 1)) if of(end)]
    moves = any(of(y.poly) for y in body.inner("element", "derivative", "real") if y is not x)
    rough = any(y.kind not in _SMOOTH for y in body.atoms if x in y.free)
    rough |= any(may_fail(y, e) for y, e in body.factors if x in y.free) or bool(inner.inner("derivative"))
    if (ends and rough) or (moves and (rough or a.name != (False, False))):
        raise Stuck
    return add(b.substitute(body, {x: end}) * change for end, change in ends) + (inner and b.integral(x, inner, lo, hi))


def _by_inverses(p: Poly) -> Poly:
    """Beside a division by its determinant, an adjugate is that determinant times the inverse."""
    singular = {a.args[0] for a, e in p.factors if a.kind == "det" and e < 0}
    if not singular or not p.inner("adjugate"):
        return p

    def change(monomial: Monomial, c: Number) -> Poly:
        divisors = {a.args[0] for a, e in monomial if a.kind == "det" and e < 0}
        return b.rewrite(term(monomial, c), lambda a: a.kind == "adjugate" and a.args[0] in divisors, by_inverse)

    return add(change(monomial, c) for monomial, c in p.terms.items())


def by_inverse(adjugate: Atom) -> Poly:
    return b.of_matrix("det", adjugate.args[0]) * b.of_matrix("inverse", *adjugate.args)


def places_of(found: Atom) -> tuple[Atom, list[Atom]]:
    """What a `derivative` is of, and what it is by, with repeats."""
    ((by, _),) = found.args[1].terms.items()
    return found.args[0].factors[0][0], [place for place, count in by for _ in range(int(count))]


def subject(a: Atom) -> Atom:
    return places_of(a)[0] if a.kind == "derivative" else a


def total_derivative(p: Poly, place: Poly, graph: Dependence) -> Poly:
    x = place.factors[0][0]

    def leaf(found: Atom) -> Poly:
        name = f.tensor_of(subject(found))
        if not name or f.tensor_of(x) not in graph.ancestors(name):
            return ZERO
        if found.kind == "derivative":
            return _in_lane(subject(found), x, graph) * atom("derivative", found.args[0], found.args[1] * place).poly
        return first_derivative(atom("place", *found.args, name=found.name), x, graph)

    return derivative(p, leaf)


def first_derivative(y: Atom, x: Atom, graph: Dependence) -> Poly:
    """It is 0 wherever the order of time shows that it must be."""
    of, by = f.tensor_of(y), f.tensor_of(x)
    itself = f.coincide(y.args, x.args) if of == by else ZERO
    if of == by and not graph.is_recurrent(of):
        return itself
    whole = _in_lane(y, x, graph) * atom("derivative", y.poly, x.poly).poly
    if of not in graph.ancestors(by) or not (clock := graph.clock(graph.cycle(of))):
        return whole
    elapsed = (y.args[graph.time(of) or 0] - x.args[graph.time(by) or 0]) * clock.direction
    if by in reachable(clock.instant[of], clock.instant.__getitem__):
        return f.at_least(elapsed) * whole
    return f.above(elapsed) * whole + itself


def _in_lane(y: Atom, x: Atom, graph: Dependence) -> Poly:
    """An indicator that holds wherever one element depends on the other."""
    return multiply(f.zero(y.args[a] - x.args[c]) for a, c in graph.lanes(f.tensor_of(x)).get(f.tensor_of(y), ()))
