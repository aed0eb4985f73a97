"""Atoms that bind variables, in a form that does not depend on what the variables were called; and substitution.

A `sum` runs over all integers. Its body is one monomial, connected through the bound variables, and its ranges are
indicators in that monomial. So sums commute, merge and absorb Kronecker deltas with no rules of their own.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from . import constructors as f
from . import kinds
from .functions import Function
from .kinds import INDICATORS, Kind
from .polynomial import (
    ONE,
    ZERO,
    Atom,
    Factor,
    Monomial,
    NoProof,
    Number,
    Poly,
    add,
    atom,
    conditions,
    is_natural,
    may_fail,
    multiply,
    size_of,
    term,
    without,
)

Variables = tuple[Atom, ...]
_NUMBERS = itertools.count()
_CACHED = 1 << 16
_CLOSED_AT_ONCE = (kinds.SUM, kinds.PROD, kinds.ARRAY)
"""Their builders never bind some of the variables while others are still free."""
_SUBSCRIPTS = {kinds.COMPONENT: slice(1, None), kinds.COMPOSED: slice(3, 4)}
"""The arguments that serve as such, in atoms that are not elements of a named tensor."""
REBUILDERS: dict[Kind, Callable[[Variables, Sequence[Poly], Hashable], Poly]] = {}
"""For a kind whose builder lies in a later module: an atom's value, from its variables, arguments and name."""


def fresh(kind: Kind = kinds.INDEX) -> Atom:
    return atom(kind, name=next(_NUMBERS))


def opened(binder: Atom, avoid: Collection[Atom] | None = None) -> tuple[Variables, tuple[Poly, ...]]:
    """Free variables in place of the bound ones, and the arguments over them.

    They are new. Given `avoid`, they may instead be those of an earlier call, which lets caches work.
    """
    if avoid is not None and not any(variable in avoid for variable in _opened_once(binder)[0]):
        return _opened_once(binder)
    variables = tuple(fresh(variable.kind) for variable in binder.bound)
    values = {old: new.poly for old, new in zip(binder.bound, variables, strict=True)}
    return variables, tuple(substitute(arg, values) for arg in binder.args)


@lru_cache(maxsize=_CACHED)
def _opened_once(binder: Atom) -> tuple[Variables, tuple[Poly, ...]]:
    return opened(binder)


def closed(kind: Kind, variables: Sequence[Atom], *args: Poly, name: Hashable = "") -> Atom:
    """Bound variables are named by their binder's height, so those of nested binders differ."""
    height = 1 + max(arg.height for arg in args)
    bound = tuple(atom(variable.kind, name=(height, k)) for k, variable in enumerate(variables))
    values = {old: new.poly for old, new in zip(variables, bound, strict=True) if old is not new}
    if any(new in arg.free and new not in variables for new in bound for arg in args):
        raise NoProof  # it would be captured
    return atom(kind, *(substitute(arg, values) for arg in args), name=name, bound=bound)


def array(variables: Sequence[Atom], body: Poly, sizes: Iterable[Poly]) -> Poly:
    """A whole tensor, as the argument of a function. Its axes count from 1."""
    return closed(kinds.ARRAY, variables, body, *sizes).poly


def entry(tensor: Poly, *at: Poly) -> Poly:
    assert tensor.single
    return substitute(tensor.single.args[0], dict(zip(tensor.single.bound, at, strict=True)))


def component(tensor: Poly, *at: Poly) -> Poly:
    """Of a variable, or of an array that has taken its place."""
    assert tensor.single
    return atom(kinds.COMPONENT, tensor, *at).poly if tensor.single.is_variable else entry(tensor, *at)


def substitute(p: Poly, values: Mapping[Atom, Poly]) -> Poly:
    """Replace atoms, all at once."""
    if p.atoms.isdisjoint(values):
        return p

    def factor(a: Atom, power: Number) -> Poly:
        return _substituted(a, power, tuple(pair for pair in values.items() if pair[0] in a.atoms))

    return by_factors(p, lambda a: not a.atoms.isdisjoint(values), factor)


@lru_cache(maxsize=_CACHED)
def _substituted(a: Atom, power: Number, pairs: tuple[tuple[Atom, Poly], ...]) -> Poly:
    values = dict(pairs)
    if a in values:
        return f.power(values[a], power)
    if not a.bound or (a.kind in _CLOSED_AT_ONCE and all(_passes(a, old.poly, new) for old, new in pairs)):
        variables, args = a.bound, a.args
    else:
        variables, args = opened(a, a.free.union(*(p.free for p in values.values())))
    return rebuilt(a, power, variables, [substitute(arg, values) for arg in args])


def _passes(binder: Atom, old: Poly, new: Poly) -> bool:
    """Can one be put for the other without opening the binder? Then no variable is captured, and no height grows."""
    named = (x.name for x in old.free | new.free if isinstance(x.name, tuple))
    return not new.height and all(height > binder.height for height, _ in named)


def rewrite(p: Poly, concerns: Callable[[Atom], bool], rule: Callable[[Atom], Poly]) -> Poly:
    """Replace every atom that `concerns` the rule, at any depth. It must answer alike whatever variables are called."""
    done: dict[Factor, Poly] = {}

    def factor(a: Atom, power: Number) -> Poly:
        if (a, power) not in done:
            variables, args = opened(a, a.free) if a.bound else ((), a.args)
            args = tuple(by_factors(arg, affected, factor) for arg in args)
            if concerns(a):
                inner = a if a.bound or args == a.args else atom(a.kind, *args, name=a.name)
                done[a, power] = f.power(rule(inner), power)
            else:
                done[a, power] = rebuilt(a, power, variables, args)
        return done[a, power]

    affected = lru_cache(maxsize=None)(lambda a: any(map(concerns, a.atoms)))
    return by_factors(p, affected, factor)


def by_factors(p: Poly, changes: Callable[[Atom], bool], change: Callable[[Atom, Number], Poly]) -> Poly:
    def product(monomial: Monomial, c: Number) -> Poly:
        changed = sorted(
            (factor for factor in monomial if changes(factor[0])), key=lambda x: x[0].kind not in INDICATORS
        )
        kept = Poly({tuple(factor for factor in monomial if factor not in changed): c})
        return multiply(itertools.chain([kept], itertools.starmap(change, changed))) if changed else kept

    return add(itertools.starmap(product, p.terms.items()))


def rebuilt(a: Atom, power: Number, variables: Variables, args: Sequence[Poly]) -> Poly:
    """A power of an atom like `a`, over other arguments."""
    match a.kind, a.name:
        case kinds.BASE, _:
            return f.power(args[0], power)
        case kinds.EXP, _:
            return f.exp(args[0] * power)
        case kinds.LOG, name:
            value = f.log(args[0], bool(name))
        case kinds.SUM, _:
            value = total(variables, args[0])
        case kinds.PROD, _:
            value = product(variables[0], *args)
        case kinds.MAX, _:
            value = greatest(variables, *args)
        case kinds.INVERSE | kinds.ADJUGATE | kinds.DET, _:
            value = of_matrix(a.kind, *args)
        case kinds.COMPONENT, _:
            value = component(*args)
        case kind, name if kind in REBUILDERS:
            value = REBUILDERS[kind](variables, args, name)
        case kinds.PERMUTED, (str(matrix), int(direction)):
            value = f.permuted((matrix, direction), *args)
        case kind, f.Label() as label:
            value = f.element(label, *args, kind=kind)
        case Function() as function, _:
            value = function(*args)
        case kind, _ if kind in f.BUILDERS:
            value = f.BUILDERS[kind](*args)
        case kind, name:
            value = (closed(kind, variables, *args, name=name) if variables else atom(kind, *args, name=name)).poly
    return f.power(value, power)


@lru_cache(maxsize=_CACHED)
def transposed(matrix: Poly) -> Poly:
    assert matrix.single
    variables, (body, *sizes) = opened(matrix.single, matrix.free)
    return array(variables[::-1], body, sizes[::-1])


def of_matrix(kind: Kind, matrix: Poly, *at: Poly) -> Poly:
    """A function that commutes with the transpose. A matrix and its transpose give one atom."""
    other = transposed(matrix)
    if other == matrix:
        return f.element(f.Label("", symmetric=bool(at)), matrix, *at, kind=kind)
    if _rank_of(other) < _rank_of(matrix):
        matrix, at = other, at[::-1]
    return f.element(f.Label(""), matrix, *at, kind=kind)


@lru_cache(maxsize=_CACHED)
def _rank_of(matrix: Poly) -> tuple[int, int]:
    assert matrix.single
    return matrix.single.args[0].colour({matrix.single.bound[0]: 1}), matrix.key


def flattened(monomial: Monomial, wanted: Callable[[Atom], bool] = lambda _: True) -> tuple[Variables, Poly]:
    """The variables of the sums among its factors, and the product of their bodies with its other factors."""
    sums = [(a, int(e)) for a, e in monomial if a.kind == kinds.SUM and is_natural(e) and wanted(a)]
    copies = [opened(a) for a, count in sums for _ in range(count)]
    body = multiply([Poly({without(monomial, *(a for a, _ in sums)): 1}), *(args[0] for _, args in copies)])
    return tuple(variable for variables, _ in copies for variable in variables), body


def components(variables: Collection[Atom], monomial: Monomial) -> list[tuple[Variables, Monomial]]:
    """The groups of factors that these variables connect. Factors without any are in none."""
    groups = [{variable} for variable in variables]
    for a, _ in monomial:
        if len(joined := [group for group in groups if not a.free.isdisjoint(group)]) > 1:
            groups = [group for group in groups if group not in joined] + [set[Atom]().union(*joined)]
    return [
        (tuple(v for v in variables if v in group), tuple(x for x in monomial if not x[0].free.isdisjoint(group)))
        for group in groups
    ]


def limits(variable: Atom, monomial: Monomial) -> tuple[Poly, Poly, Monomial] | None:
    """The one lower and one upper limit that a monomial's indicators give a variable, and its other factors."""
    bounds = [a for a in conditions(monomial) if a.kind == kinds.GE and variable in a.free]
    bounds.sort(key=lambda a: -a.args[0].terms.get(((variable, 1),), 0))
    if [a.args[0].terms.get(((variable, 1),)) for a in bounds] != [1, -1]:
        return None
    lo, hi = (a.args[0].solve(variable) for a in bounds)
    return None if lo is None or hi is None else (lo, hi, without(monomial, *bounds))


def total(variables: Iterable[Atom], body: Poly) -> Poly:
    """The sum over all integers. Each monomial's indicators must confine every variable."""
    variables = tuple(variables)
    return add(_network(variables, m) * c for m, c in body.terms.items()) if variables else body


def sum_over(variable: Atom, lo: Poly, hi: Poly, body: Poly) -> Poly:
    return total([variable], f.within(lo, variable.poly, hi) * body)


@lru_cache(maxsize=_CACHED)
def _network(variables: Variables, monomial: Monomial) -> Poly:
    inner, body = flattened(monomial, lambda a: not a.free.isdisjoint(variables))
    if inner:
        return total(variables + inner, body)
    for variable in variables:
        others = (v for v in variables if v is not variable)
        if (value := _pinned(variable, monomial)) is not None:
            return total(others, substitute(body, {variable: value}))
    for variable in variables:
        if (counted := _counted(variable, monomial)) is not None:
            return total((v for v in variables if v is not variable), counted)
    result = Poly({tuple(x for x in monomial if x[0].free.isdisjoint(variables)): 1})
    for group, factors in components(variables, monomial):
        result *= _connected(group, factors)
        if any(may_fail(*factor) for factor in monomial if factor not in factors):  # an empty sum never needed it
            result *= occupied(group, factors)
    return result


def _pinned(variable: Atom, monomial: Monomial) -> Poly | None:
    """The one value that a Kronecker delta leaves."""
    for gap in (a.args[0] for a, _ in monomial if a.kind == kinds.EQ and variable in a.free):
        if (value := gap.solve(variable)) is not None:
            return value
        for image, _ in gap.factors:
            value = gap.solve(image) if image.kind == kinds.PERMUTED and image.args[0] == variable.poly else None
            if value is not None and variable not in value.free and isinstance(image.name, tuple):
                return f.permuted((image.name[0], -image.name[1]), value, image.args[1])
    return None


def _counted(variable: Atom, monomial: Monomial) -> Poly | None:
    """The sum of a power of the variable itself."""
    if not (found := limits(variable, monomial)):
        return None
    lo, hi, rest = found
    degree, rest = dict(rest).get(variable, 0), without(rest, variable)
    if not is_natural(degree) or any(variable in a.free for a, _ in rest):
        return None
    sums: list[Poly] = []
    for n in range(int(degree) + 1):  # Σ (k+1)^(n+1) - k^(n+1) telescopes
        lower = add(part * math.comb(n + 1, k) for k, part in enumerate(sums))
        sums.append(((hi + 1) ** (n + 1) - lo ** (n + 1) - lower) * Fraction(1, n + 1))
    return f.at_least(hi - lo) * Poly({rest: 1}) * sums[-1]


def occupied(variables: Variables, monomial: Monomial) -> Poly:
    """The indicator that the ranges are not empty."""
    gaps = [a.args[0] for a in conditions(monomial) if a.kind == kinds.GE]
    for variable in variables:
        ends = [(gap.terms.get(((variable, 1),), 0), gap) for gap in gaps]
        gaps += [lower * -b + upper * a for a, lower in ends if a > 0 for b, upper in ends if b < 0]
        gaps = [gap for gap in gaps if variable not in gap.free]
    return multiply(map(f.at_least, gaps))


def _connected(variables: Variables, monomial: Monomial) -> Poly:
    if not monomial:
        raise NoProof
    body = Poly({monomial: 1})
    (body,) = _anchored(variables, body)
    if len(body.terms) != 1 or len(components(variables, next(iter(body.terms)))) > 1:
        return total(variables, body)
    named = closed(kinds.SUM, in_order(variables, body), body)
    if len(named.args[0].terms) != 1:
        return named.poly
    ((monomial, c),) = named.args[0].terms.items()
    return atom(kinds.SUM, Poly({monomial: 1}), bound=named.bound).poly * c


def _subscripts(variables: Collection[Atom], body: Poly) -> Iterator[tuple[tuple[int, int, Number], Poly]]:
    for a in body.atoms:
        for position, subscript in enumerate(a.args if f.tensor_of(a) else a.args[_SUBSCRIPTS.get(a.kind, slice(0))]):
            if subscript.free <= body.free and not subscript.free.isdisjoint(variables):
                yield (a.label, position, subscript.constant), subscript


def _anchored(variables: Variables, body: Poly, *others: Poly) -> tuple[Poly, ...]:
    """Shift each variable so that it is by itself in the first subscript that has it."""
    args, loose = (body, *others), list(variables)
    while loose and not all(subscript.single for _, subscript in _subscripts(variables, args[0])):
        options = [
            (rank, variable, subscript)
            for rank, subscript in _subscripts(loose, args[0])
            for variable in loose
            if subscript.is_integer
            and subscript.solve(variable) is not None
            and abs(subscript.terms[((variable, 1),)]) == 1
        ]
        if not options:
            break
        _, variable, subscript = min(options, key=lambda option: (option[0], option[2].key))
        slope = subscript.terms[((variable, 1),)]
        value = (variable.poly - (subscript - variable.poly * slope)) * slope
        args = tuple(substitute(arg, {variable: value}) for arg in args)
        loose.remove(variable)
    return args


def in_order(variables: Variables, *args: Poly) -> list[Atom]:
    """Tell variables apart by the part that each plays. Where two play the same, either order gives one result."""
    fixed = {variable: variable.key for arg in args for variable in arg.free}
    colours = dict.fromkeys(variables, 0)
    while (count := len(set(colours.values()))) < len(variables):
        colours = {v: hash((colours[v], *(arg.colour({**fixed, **colours, v: 1}) for arg in args))) for v in variables}
        if len(set(colours.values())) == count:
            tied = [v for v in variables if list(colours.values()).count(colours[v]) > 1]
            colours[min(tied, key=colours.__getitem__)] += 1
    return sorted(variables, key=colours.__getitem__)


def product(variable: Atom, body: Poly, lo: Poly, hi: Poly) -> Poly:
    length = (hi - lo + 1).number
    if length is not None and length < 2:
        return substitute(body, {variable: lo}) if length == 1 else ONE
    count = (hi - lo + 1) * f.at_least(hi - lo + 1)
    if not body or any(map(conditions, body.terms)):
        return _plain_product(variable, body, lo, hi) if body else f.at_least(lo - hi - 1)
    c, monomial, rest = f.content(body)
    if variable not in rest.free:
        constant, rest = rest * c, ONE
    else:  # the sign that keeps 1 - β as it is
        constant, rest = (ONE * size_of(c), rest * (1 if c > 0 else -1))
    constant *= term(x for x in monomial if variable not in x[0].free)
    parts = [f.raised(constant, count)]
    for a, e in (x for x in monomial if variable in x[0].free):
        if a.kind == kinds.EXP:
            parts.append(f.exp(sum_over(variable, lo, hi, a.args[0] * e)))
        else:
            parts.append(f.power(_plain_product(variable, a.args[0] if a.kind == kinds.BASE else a.poly, lo, hi), e))
    return multiply([*parts, ONE if rest == ONE else _plain_product(variable, rest, lo, hi)])


def _plain_product(variable: Atom, body: Poly, lo: Poly, hi: Poly) -> Poly:
    body, lower, upper = _anchored((variable,), body, variable.poly - lo, hi - variable.poly)
    if lower.terms[((variable, 1),)] < 0:
        lower, upper = upper, lower
    return closed(kinds.PROD, [variable], body, variable.poly - lower, upper + variable.poly).poly


def greatest(variables: Variables, body: Poly, guard: Poly) -> Poly:
    """The maximum of `body` over the integers at which the indicator `guard` holds."""
    if not guard:
        raise NoProof
    fixed = Poly({m: c for m, c in body.terms.items() if term(m).free.isdisjoint(variables) and not term(m).partial})
    return fixed + closed(kinds.MAX, in_order(variables, body - fixed, guard), body - fixed, guard).poly


def series(variable: Atom, lo: Poly, body: Poly) -> Poly:
    """An infinite sum, counted from 0. Its terms are never rearranged."""
    return closed(kinds.SERIES, [variable], substitute(body, {variable: variable.poly + lo})).poly


def integral(variable: Atom, body: Poly, lo: Poly | None, hi: Poly | None) -> Poly:
    """None is an infinite limit."""
    name = lo is None, hi is None
    return closed(kinds.INTEGRAL, [variable], body, lo or ZERO, hi or ZERO, name=name).poly
