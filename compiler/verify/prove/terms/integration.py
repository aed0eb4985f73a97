"""Integrals over whole spaces, in a form that is linear and does not depend on the order in which they are nested.

An INTEGRAL_OVER holds one monomial, with constants and finite sums taken out. The terms of a convergent integral may
diverge, and no harm comes of it: the integral extends to a linear functional on all functions, and a term gets a value
only from a rule that shows it to converge.

Integrals are swapped, and derivatives taken under them, only where the integrand holds a function without a formula
and is not singular by its own formula. Such a function is assumed to be regular enough, as the verdict says.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping

from . import binders as b
from . import constructors as f
from . import kinds, tensors
from .kinds import CALLS
from .polynomial import ONE, ZERO, Atom, Monomial, Number, Poly, add, is_natural, may_fail, term, without

Spaces = Mapping[Atom, Poly]
"""The space of each variable."""
_MOST_VARIABLES = 5
_SMOOTH_WHERE_DEFINED = (kinds.BASE, kinds.LOG, kinds.POW, kinds.PROD, kinds.INTEGRAL_OVER, kinds.INVERSE, kinds.DET)


def integral_over(spaces: Spaces, body: Poly) -> Poly:
    if not spaces:
        return body
    for w, of in spaces.items():
        if (ends := tensors.integers_of(of)) and not tensors.sizes_of(of):
            k, others = b.fresh(), {v: space for v, space in spaces.items() if v is not w}
            return b.sum_over(k, *ends, integral_over(others, b.substitute(body, {w: k.poly})))
    parts = []
    if list(spaces.values()) == [tensors.LINE]:  # theories/integrals.py has more rules for formulas of one variable
        formula = Poly({m: c for m, c in body.terms.items() if not is_unspecified(m, spaces)})
        parts.append(formula and b.integral(next(iter(spaces)), formula, None, None))
        body -= formula
    for monomial, c in body.terms.items():
        summed, flat = b.flattened(monomial, lambda a: not a.free.isdisjoint(spaces))
        parts += [b.total(summed, _of_term(spaces, factors)) * (c * d) for factors, d in flat.terms.items()]
    return add(parts)


b.REBUILDERS[kinds.INTEGRAL_OVER] = lambda variables, args, _: integral_over(
    dict(zip(variables, args[1:], strict=True)), args[0]
)


def opened(integral: Atom, avoid: Collection[Atom] | None = None) -> tuple[dict[Atom, Poly], Poly]:
    """Its variables, as `binders.opened` chooses them, and its integrand."""
    variables, (body, *spaces) = b.opened(integral, avoid)
    return dict(zip(variables, spaces, strict=True)), body


def over_the_line(integral: Atom) -> Poly | None:
    """An INTEGRAL from −∞ to ∞ in this form, if that differs."""
    if integral.name != (True, True) or not integral.poly.inner(*CALLS):
        return None
    (x,), (body, *_) = b.opened(integral)
    return integral_over({x: tensors.LINE}, body) if any(is_unspecified(m, [x]) for m in body.terms) else None


def varying(monomial: Monomial, variables: Collection[Atom]) -> tuple[Monomial, Poly]:
    """The factors that have one of the variables, and the product of the others."""
    own = tuple(factor for factor in monomial if not factor[0].free.isdisjoint(variables))
    return own, Poly({tuple(factor for factor in monomial if factor not in own): 1})


def _of_term(spaces: Spaces, monomial: Monomial) -> Poly:
    own, result = varying(monomial, spaces)
    if nested := [(a, int(e)) for a, e in own if a.kind == kinds.INTEGRAL_OVER and is_natural(e)]:
        merged, body = dict(spaces), Poly({without(own, *(a for a, _ in nested)): 1})
        for inner, integrand in (opened(a) for a, count in nested for _ in range(count)):
            merged, body = merged | inner, body * integrand
        if len(merged) <= _MOST_VARIABLES and all(is_regular(m, merged) for m in body.terms):
            return result * integral_over(merged, body)
    for variables, factors in b.components(list(spaces), own):
        result *= _connected({v: spaces[v] for v in variables}, factors)
    return result


def _connected(spaces: Spaces, monomial: Monomial) -> Poly:
    """Some of the variables go first, if that gives a number or cancels a divisor."""
    divisors = {a for a, e in monomial if a.kind == kinds.INTEGRAL_OVER and e < 0}
    for count in range(1, len(spaces) + 1):
        for some in itertools.combinations(spaces, count):
            first, later = {v: spaces[v] for v in some}, {v: of for v, of in spaces.items() if v not in some}
            own, rest = varying(monomial, some)
            value = mass(first, own)
            if value is None and later and any(a.free.isdisjoint(some) for a in divisors):
                inner = integral_over(first, term(own))
                value = inner if any(a in divisors for a, _ in inner.factors) else None
            if value is not None:
                return integral_over(later, value * rest)
    body = Poly({monomial: 1})
    order = sorted(b.in_order(tuple(spaces), body), key=lambda v: spaces[v].key)
    return b.closed(kinds.INTEGRAL_OVER, order, body, *(spaces[v] for v in order)).poly


def mass(spaces: Spaces, monomial: Monomial) -> Poly | None:
    """The integral of a density over all its outcomes is 1, and so that of its derivative is 0."""
    density = Poly({monomial: 1}).single
    if density is None or density.kind not in CALLS or density.name != len(spaces):
        return None
    out, slots, *arguments = density.args
    outcomes, conditions = arguments[: len(spaces)], arguments[len(spaces) :]
    if any(not p.free.isdisjoint(spaces) for p in (out, slots, *conditions)):
        return None
    found = [next((v for v in spaces if _is_shifted(x, v, spaces)), None) for x in outcomes]
    return None if set(found) != set(spaces) else ONE if slots == ONE else ZERO


def _is_shifted(argument: Poly, w: Atom, spaces: Spaces) -> bool:
    """Is it the whole of w, plus a constant?"""
    _, at, _ = tensors.position_in(spaces[w])
    if tensors.integers_of(spaces[w]) or tensors.shape_of(argument) != tensors.sizes_of(spaces[w]):
        return False
    return (tensors.entry(argument, *at) - tensors.component(w, *at)).free.isdisjoint(spaces)


def _calls(a: Atom, variables: Collection[Atom]) -> list[Atom]:
    """Those in it whose arguments have one of the variables, or that of an integral or a chain inside."""
    found = (x for x in a.atoms if x.kind in CALLS)
    return [x for x in found if any(v in variables or (v.kind != kinds.INDEX and v not in a.free) for v in x.free)]


def is_unspecified(monomial: Monomial, variables: Collection[Atom]) -> bool:
    """Does it depend on the variables through a function without a formula?"""
    return any(_calls(a, variables) for a, _ in varying(monomial, variables)[0])


def is_regular(monomial: Monomial, spaces: Spaces) -> bool:
    """May it be assumed to converge absolutely? Something must be able to fall off along each real variable."""
    if not (variables := [v for v, of in spaces.items() if not tensors.integers_of(of)]):
        return True
    own = varying(monomial, variables)[0]
    falling = (x for a, _ in own for x in a.atoms if x.kind in (*CALLS, kinds.EXP, kinds.COMPOSED))
    confined = set(variables) <= set[Atom]().union(*(x.free for x in falling))
    return confined and is_unspecified(own, variables) and not any(_is_singular(a, e, variables) for a, e in own)


def _is_singular(a: Atom, power: Number, variables: Collection[Atom]) -> bool:
    """May it have a pole that no choice of the functions would remove?"""
    if a.free.isdisjoint(variables):
        return False
    parts = [factor for arg in a.args for factor in arg.factors]
    fails = not (a.positive or is_natural(power)) or (a.kind.is_partial and a.kind != kinds.INTEGRAL)
    if fails and not _calls(a, variables) and not _is_above_a_number(a):
        return True
    inside = {*variables, *(v for v in a.bound if v.kind != kinds.INDEX)}
    return any(_is_singular(x, e, inside) for x, e in parts)


def _is_above_a_number(a: Atom) -> bool:
    """Is it a power or the logarithm of something like 1 + x² or 1 + exp x?"""
    if a.kind not in (kinds.BASE, kinds.LOG):
        return False
    (p,) = a.args
    squares = all(x.positive or (e % 2 == 0 and not may_fail(x, e)) for x, e in p.factors)
    return squares and p.constant > 0 and min(p.terms.values()) > 0


def is_smooth(a: Atom, variables: Collection[Atom]) -> bool:
    """Has it neither a kink nor a jump along the variables?"""
    if a.free.isdisjoint(variables):
        return True
    inside = {*variables, *(v for v in a.bound if v.kind != kinds.INDEX)}
    own = a.kind.is_smooth or a.kind in _SMOOTH_WHERE_DEFINED
    return own and all(is_smooth(x, inside) for arg in a.args for x, _ in arg.factors)


def integrands(p: Poly) -> Iterator[tuple[Spaces, Poly]]:
    """Ways to write `p` as one integral. A term over fewer variables is spread by a positive weight that occurs."""
    parts = [part for monomial, c in p.terms.items() for part in _as_integrals(monomial, c)]
    spaces, widest = max(parts, key=lambda part: (len(part[0]), part[1].key), default=({}, ZERO))
    if not spaces:
        return
    aligned = [_aligned(*part, spaces, widest) for part in parts]
    full = [body for own, body in aligned if len(own) == len(spaces)]
    weights = [_weight(full), *map(_weight, ([body] for body in full))] if len(full) < len(parts) else [()]
    for weight in dict.fromkeys(weights):
        total = ZERO
        for own, body in aligned:
            missing = {v: of for v, of in spaces.items() if v not in own}
            spread = term(varying(weight, missing)[0])
            if not set(missing) <= spread.free:
                break
            total += body * spread * f.power(integral_over(missing, spread), -1)
        else:
            yield spaces, total


def _as_integrals(monomial: Monomial, c: Number) -> Iterator[tuple[Spaces, Poly]]:
    """A term as an integral over the variables of its widest factor, with all else taken inside."""
    summed, flat = b.flattened(monomial, lambda a: bool(a.poly.inner(kinds.INTEGRAL_OVER)))
    for factors, d in flat.terms.items():
        found = [a for a, e in factors if a.kind == kinds.INTEGRAL_OVER and e == 1]
        a = max(found, key=lambda a: (len(a.bound), len(a.atoms)), default=None)
        if a is None or any(not space.free.isdisjoint(summed) for space in a.args[1:]):
            yield {}, b.total(summed, term(factors, c * d))
        else:
            spaces, body = opened(a)
            yield spaces, b.total(summed, body * term(without(factors, a), c * d))


def _aligned(own: Spaces, body: Poly, spaces: Spaces, like: Poly) -> tuple[Collection[Atom], Poly]:
    """Over some of the other variables, chosen so that it has the most in common with `like`."""
    wanted = list(own.values())
    choices = (some for some in itertools.permutations(spaces, len(own)) if [spaces[v] for v in some] == wanted)
    options = [(some, b.substitute(body, {v: w.poly for v, w in zip(own, some, strict=True)})) for some in choices]
    if not options:
        return (), integral_over(own, body)
    return max(options, key=lambda option: len(option[1].atoms & like.atoms))


def _weight(bodies: list[Poly]) -> Monomial:
    """The densities that are factors of every term."""
    monomials = [monomial for body in bodies for monomial in body.terms]
    return tuple(x for x in monomials[0] if x[0].kind == kinds.DENSITY and x[1] == 1 and all(x in m for m in monomials))
