"""Derivatives of polynomials. That of a named tensor's element stays a DERIVATIVE atom until it is unfolded.

To vary a tensor is to add something to it, whether it has equations or not. Its LOCATION atoms say where.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.ir.program import reachable

from . import binders as b
from . import constructors as f
from . import functions, integration, kinds, tensors
from .dependence import Dependence
from .functions import Function
from .kinds import Kind
from .matrix import Matrix
from .polynomial import ONE, ZERO, Atom, Monomial, NoProof, Number, Poly, add, atom, may_fail, multiply, term

Leaf = Callable[[Atom], Poly]

_LEAVES = (kinds.ELEMENT, kinds.DERIVATIVE, kinds.COMPONENT, kinds.REAL)
_SLOPES: dict[Kind, Callable[[Poly, Poly], Poly]] = {  # from the argument and the result
    kinds.BASE: lambda x, y: ONE,
    kinds.EXP: lambda x, y: y,
    kinds.LOG: lambda x, y: f.power(x, -1),
    kinds.ABS: lambda x, y: f.sign(x),
}


def derivative(p: Poly, leaf: Leaf, varies: Callable[[Atom], bool] = lambda _: True) -> Poly:
    """`leaf` gives that of an `element`, a `derivative`, a `component` or a real variable."""

    @cache
    def of_atom(a: Atom) -> Poly:
        if not varies(a):
            return ZERO
        if a.kind in _LEAVES:
            return leaf(a)
        if a.kind.is_flat or not a.args:
            return ZERO
        slope = a.kind.slope if isinstance(a.kind, Function) else _SLOPES.get(a.kind)
        if slope and len(a.args) == 1:
            inner = of(a.args[0])
            return inner and slope(a.args[0], a.poly) * inner
        return _compound(a, of)

    def along(monomial: Monomial, a: Atom, power: Number) -> Poly:
        if a.kind == kinds.PROD and (power < 0 or (a.args[0].single and a.args[0].single.positive)):  # no factor is 0
            (k,), (body, lo, hi) = b.opened(a)
            return term(monomial, power) * b.sum_over(k, lo, hi, of(body) * f.power(body, -1))
        return of_atom(a) and term((*monomial, (a, -1)), power) * of_atom(a)

    def of_monomial(monomial: Monomial, c: Number) -> Poly:
        return add(along(monomial, a, e) for a, e in monomial) * c

    def of(q: Poly) -> Poly:
        return _by_inverses(add(of_monomial(monomial, c) for monomial, c in q.terms.items()))

    return of(p)


def _compound(a: Atom, of: Callable[[Poly], Poly]) -> Poly:
    variables, args = b.opened(a) if a.bound else ((), a.args)
    match a.kind, args:
        case kinds.SUM, (body,):
            return b.total(variables, of(body))
        case kinds.MAXIMUM, (x, y):  # a tie goes to the first
            return f.at_least(x - y) * of(x) + f.above(y - x) * of(y)
        case kinds.POW, (base, exponent):
            by_exponent = of(exponent) and of(exponent) * f.nonzero(base) * f.log(base) * a.poly
            return exponent * f.raised(base, exponent - 1) * of(base) + by_exponent
        case functions.POLYGAMMA, (order, x):
            return functions.POLYGAMMA(order + 1, x) * of(x)
        case kinds.PROD, (body, lo, hi):
            (k,), j = variables, b.fresh()
            other = b.substitute(body, {k: j.poly})
            others = b.product(j, other, lo, k.poly - 1) * b.product(j, other, k.poly + 1, hi)
            return b.sum_over(k, lo, hi, of(body) * others)
        case kinds.DET, (matrix,):
            return _along(matrix, of, lambda i, j: b.of_matrix(kinds.ADJUGATE, matrix, j, i))
        case kinds.INVERSE, (matrix, m, n):
            return -_along(
                matrix,
                of,
                lambda i, j: b.of_matrix(kinds.INVERSE, matrix, m, i) * b.of_matrix(kinds.INVERSE, matrix, j, n),
            )
        case kinds.OPAQUE, (matrix, m, n) if a.name == MatrixOp.EXPM and (rate := _rate(matrix, of)):
            return (rate @ Matrix.of(matrix).applied(MatrixOp.EXPM)).at(m, n)
        case kinds.CALL | kinds.DENSITY, (_, _, *arguments):
            return add(_along(x, of, lambda *at, k=k: _slope_of_call(a, k, at)) for k, x in enumerate(arguments))
        case kinds.INTEGRAL, (body, lo, hi):
            linear = integration.over_the_line(a)
            return _of_integral(a, variables[0], body, lo, hi, of) if linear is None else of(linear)
        case kinds.INTEGRAL_OVER, (body, *spaces) if not any(_moves(space, of) for space in spaces):
            return _under_integral(dict(zip(variables, spaces, strict=True)), body, of)
        case kinds.ARRAY, (body, *_):
            return of(body)  # only to see whether it varies
    if a.kind in (kinds.AVERAGE, kinds.PENDING) or any(_moves(arg, of) if a.bound else of(arg) for arg in args):
        raise NoProof
    return ZERO


def _moves(p: Poly, of: Callable[[Poly], Poly]) -> bool:
    """Has it anything in it that varies? A step does, though its derivative is 0."""
    return any(of(leaf.poly) for leaf in p.inner(*_LEAVES))


def by_component(p: Poly, w: Atom, at: Sequence[Poly] = ()) -> Poly:
    """The derivative by one component of a variable."""

    def leaf(found: Atom) -> Poly:
        if found.kind == kinds.COMPONENT and found.args[0] == w.poly:
            return f.coincide(found.args[1:], at)
        if found is not w:  # a name whose subscript is real
            raise NoProof
        return ONE

    return derivative(p, leaf, lambda a: w in a.free)


def _rate(matrix: Poly, of: Callable[[Poly], Poly]) -> Matrix | None:
    """The derivative of a matrix in which only a factor varies. The two commute."""
    (i, j), (body, size, _) = b.opened(matrix.factors[0][0])
    c, common, rest = f.content(body) if body else (0, (), ONE)
    scale = term((x for x in common if x[0].free.isdisjoint((i, j))), c)
    core = term(x for x in common if not x[0].free.isdisjoint((i, j))) * rest
    return None if of(core) else Matrix.over((i, j), of(scale) * core, size, size)


def _along(argument: Poly, of: Callable[[Poly], Poly], slope: Callable[..., Poly]) -> Poly:
    """The chain rule through each entry of an argument."""
    if not (argument.single and argument.single.kind == kinds.ARRAY):
        return of(argument) * slope()
    variables, (body, *sizes) = b.opened(argument.single)
    change = of(body)
    change = change and change * slope(*(variable.poly for variable in variables))
    for variable, size in zip(variables, sizes, strict=True):
        change *= f.within(ONE, variable.poly, size)
    return b.total(variables, change)


def _slope_of_call(call: Atom, argument: int, at: tuple[Poly, ...]) -> Poly:
    out, slots, *arguments = call.args
    return atom(kinds.CALL, out, slots * atom(kinds.SLOT, *at, name=argument).poly, *arguments, name=call.name).poly


def _of_integral(a: Atom, x: Atom, body: Poly, lo: Poly, hi: Poly, of: Callable[[Poly], Poly]) -> Poly:
    """Leibniz's rule, for an integrand that is smooth everywhere, on a finite interval."""
    inner, ends = of(body), [(end, of(end) * sign) for end, sign in ((lo, -1), (hi, 1)) if of(end)]
    moves = _moves(body, of)
    rough = any(not y.kind.is_smooth for y in body.atoms if x in y.free)
    rough |= any(may_fail(y, e) for y, e in body.factors if x in y.free) or bool(inner.inner(kinds.DERIVATIVE))
    if (ends and rough) or (moves and (rough or a.name != (False, False))):
        raise NoProof
    return add(b.substitute(body, {x: end}) * change for end, change in ends) + (inner and b.integral(x, inner, lo, hi))


def _under_integral(spaces: integration.Spaces, body: Poly, of: Callable[[Poly], Poly]) -> Poly:
    """For a regular integrand, in which whatever varies is smooth."""
    moving = [a for a, _ in body.factors if _moves(a.poly, of)]
    regular = all(integration.is_regular(monomial, spaces) for monomial in body.terms)
    real = [v for v, space in spaces.items() if not tensors.integers_of(space)]
    if moving and not (regular and all(integration.is_smooth(a, real) for a in moving)):
        raise NoProof
    return integration.integral_over(spaces, of(body))


def _by_inverses(p: Poly) -> Poly:
    """Beside a division by its determinant, an adjugate is that determinant times the inverse."""
    singular = {a.args[0] for a, e in p.factors if a.kind == kinds.DET and e < 0}
    if not singular or not p.inner(kinds.ADJUGATE):
        return p

    def change(monomial: Monomial, c: Number) -> Poly:
        divisors = {a.args[0] for a, e in monomial if a.kind == kinds.DET and e < 0}
        return b.rewrite(term(monomial, c), lambda a: a.kind == kinds.ADJUGATE and a.args[0] in divisors, by_inverse)

    return add(change(monomial, c) for monomial, c in p.terms.items())


def by_inverse(adjugate: Atom) -> Poly:
    return b.of_matrix(kinds.DET, adjugate.args[0]) * b.of_matrix(kinds.INVERSE, *adjugate.args)


def locations_of(found: Atom) -> tuple[Atom, list[Atom]]:
    """What a `derivative` is of, and what it is by, with repeats."""
    ((by, _),) = found.args[1].terms.items()
    return found.args[0].factors[0][0], [location for location, count in by for _ in range(int(count))]


def subject(a: Atom) -> Atom:
    return locations_of(a)[0] if a.kind == kinds.DERIVATIVE else a


def total_derivative(p: Poly, location: Poly, graph: Dependence) -> Poly:
    x = location.factors[0][0]

    def leaf(found: Atom) -> Poly:
        name = f.tensor_of(subject(found))
        if not name or f.tensor_of(x) not in graph.ancestors(name):
            return ZERO
        if found.kind == kinds.DERIVATIVE:
            return (
                _aligned(subject(found), x, graph)
                * atom(kinds.DERIVATIVE, found.args[0], found.args[1] * location).poly
            )
        return first_derivative(atom(kinds.LOCATION, *found.args, name=found.name), x, graph)

    return derivative(p, leaf)


def first_derivative(y: Atom, x: Atom, graph: Dependence) -> Poly:
    """It is 0 wherever the order of time shows that it must be."""
    of, by = f.tensor_of(y), f.tensor_of(x)
    itself = f.coincide(y.args, x.args) if of == by else ZERO
    if of == by and not graph.is_recurrent(of):
        return itself
    unknown = _aligned(y, x, graph) * atom(kinds.DERIVATIVE, y.poly, x.poly).poly
    if of not in graph.ancestors(by) or not (time_order := graph.time_order(graph.cycle(of))):
        return unknown
    elapsed = (y.args[graph.time(of) or 0] - x.args[graph.time(by) or 0]) * time_order.direction
    if by in reachable(time_order.instant[of], time_order.instant.__getitem__):
        return f.at_least(elapsed) * unknown
    return f.above(elapsed) * unknown + itself


def _aligned(y: Atom, x: Atom, graph: Dependence) -> Poly:
    """An indicator that holds wherever one element depends on the other."""
    return multiply(
        f.zero(y.args[a] - x.args[c]) for a, c in graph.aligned_axes(f.tensor_of(x)).get(f.tensor_of(y), ())
    )
