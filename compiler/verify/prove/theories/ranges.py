"""Ways to bring sums and products over different ranges to common terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.kinds import Kind
from eqc.compiler.verify.prove.terms.polynomial import (
    ONE,
    Atom,
    Monomial,
    Poly,
    add,
    conditions,
    multiply,
    term,
    without,
)

from .context import Context
from .intervals import NONNEGATIVE, POSITIVE

SHORT = 10
_FEW = 4


@dataclass(frozen=True)
class _Run:
    """A sum or a product, seen as one over `body` from `start` up to but not including `stop`."""

    binder: Atom
    body: Poly
    start: Poly
    stop: Poly


def _outline(binder: Atom) -> frozenset[object]:
    """Runs over one body have the same."""
    factors = ((a, e) for a, e in binder.args[0].factors if a.kind not in kinds.INDICATORS)
    return frozenset(Counter((a.label, a.args[0].height if a.args else 0, e) for a, e in factors).items())


def _runs(p: Poly) -> Iterator[_Run]:
    binders = [a for a in p.inner(kinds.SUM, kinds.PROD) if a.free <= p.free]
    counts = Counter(map(_outline, binders))
    for a in (a for a in binders if counts[_outline(a)] > 1):
        variables, (body, *ends) = b.opened(a, p.free)
        if ends:
            yield _Run(a, b.array(variables, body, []), ends[0], ends[1] + 1)
        for k in variables if not ends else ():
            found = b.limits(k, next(iter(body.terms)))
            if found and all(end.free.isdisjoint(variables) for end in found[:2]):
                inner = b.total((v for v in variables if v is not k), term(found[2]))
                yield _Run(a, b.array([k], inner, []), found[0], found[1] + 1)


def segmented(p: Poly, context: Context) -> tuple[Poly, Atom | None]:
    """Cut runs over one body at each other's ends. With it, an indicator whose value would let more be cut."""
    groups: dict[tuple[Kind, Poly], list[_Run]] = {}
    for run in _runs(p):
        groups.setdefault((run.binder.kind, run.body), []).append(run)
    question = None
    for runs in (runs for runs in groups.values() if len({run.binder for run in runs}) > 1):
        points = list(dict.fromkeys(point for run in runs for point in (run.start, run.stop)))
        before = {(x, y) for x in points for y in points if context.signs(y - x) <= NONNEGATIVE}
        wanted = [(run.start, run.stop) for run in runs if (run.start, run.stop) not in before]
        wanted += [(x, y) for x in points for y in points if (x, y) not in before and (y, x) not in before]
        if wanted:
            question = question or f.at_least(wanted[0][1] - wanted[0][0]).single
            continue
        points.sort(key=lambda x: -sum(first == x for first, _ in before))
        values = {run.binder: _cut(run, points) for run in runs if points.index(run.start) <= points.index(run.stop)}
        if (changed := b.substitute(p, values)) != p:
            return changed, None
    return p, question


def _cut(run: _Run, points: list[Poly]) -> Poly:
    inner, parts = points[points.index(run.start) : points.index(run.stop) + 1], list[Poly]()
    for start, stop in pairwise(inner):
        length, k = (stop - start).number, b.fresh()
        if length is not None and length <= _FEW:
            parts += [b.entry(run.body, start + step) for step in range(int(length))]
        elif run.binder.kind == kinds.SUM:
            parts.append(b.sum_over(k, start, stop - 1, b.entry(run.body, k.poly)))
        else:
            parts.append(b.product(k, b.entry(run.body, k.poly), start, stop - 1))
    return add(parts) if run.binder.kind == kinds.SUM else multiply(parts)


def written_out(a: Atom, wanted: Callable[[Atom, Poly], bool] = lambda *_: True) -> Poly | None:
    """A short sum or product, term by term along one of its variables."""
    variables, (body, *ends) = b.opened(a)
    for k in (k for k in variables if wanted(k, body)):
        found = (ends[0], ends[1], ()) if ends else b.limits(k, next(iter(body.terms)))
        if found and (count := (found[1] - found[0] + 1).number) is not None and count <= SHORT:
            parts = [b.substitute(body, {k: found[0] + step}) for step in range(int(count))]
            return multiply(parts) if ends else b.total((v for v in variables if v is not k), add(parts))
    return None


def trimmed(p: Poly) -> Poly:
    """Where limits of sums differ only by a constant, take the terms beyond the tightest one out by themselves."""

    def side(limit: Atom) -> int:
        return (limit.args[0] - limit.args[0].constant).colour({})

    limits = [a for a in p.inner(kinds.GE) if not a.free <= p.free]
    tightest = {side(a): min(x.args[0].constant for x in limits if side(x) == side(a)) for a in limits}

    def trim(binder: Atom) -> Poly:
        variables, (body,) = b.opened(binder)
        (monomial,) = body.terms
        for a in (a for a in conditions(monomial) if a.kind == kinds.GE):
            slack = int(a.args[0].constant - tightest.get(side(a), a.args[0].constant))
            if 0 < slack <= _FEW:
                ends = add(f.zero(a.args[0] - step) for step in range(slack))
                body = b.substitute(body, {a: f.at_least(a.args[0] - slack) + ends})
        return b.total(variables, body)

    return b.substitute(p, {a: trim(a) for a in p.inner(kinds.SUM) if a.free <= p.free})


def factor_by_factor(p: Poly, context: Context) -> tuple[Poly, Context] | None:
    """For a Π f − a Π g over one range, f − g. That is enough to show that it is 0."""
    products = [a for a, _ in p.factors if a.kind == kinds.PROD]
    if len(p.terms) != 2 or len({a.args[1:] for a in products}) != 1 or any(map(conditions, p.terms)):
        return None
    if add(term(without(monomial, *products), c) for monomial, c in p.terms.items()):
        return None
    if any(e.denominator > 1 for a, e in p.factors if a in products):
        return None
    k = b.fresh()
    bodies = {a: b.substitute(a.args[0], {a.bound[0]: k.poly}) for a in products}
    first, second = (multiply(f.power(bodies[a], e) for a, e in monomial if a in bodies) for monomial in p.terms)
    return first - second, context.given(f.within(products[0].args[1], k.poly, products[0].args[2]))


@dataclass(frozen=True)
class Summand:
    index: Atom
    lo: Poly
    hi: Poly
    body: Poly
    context: Context


def summands(p: Poly, context: Context, weighted: bool = False) -> Iterator[Summand]:
    """Ways to write `p` as one sum. If `weighted`, a term that is no sum is spread by a distribution that occurs."""
    for rule in context.knowledge.rules if weighted else ():
        if rule.value == ONE and not rule.variables and rule.guard == ONE and rule.needs <= {a.label for a in p.atoms}:
            plain = Poly({m: c for m, c in p.terms.items() if not any(a.kind == kinds.SUM and e > 0 for a, e in m)})
            p += plain * (term(rule.pattern) - 1)
    flat = [(*b.flattened(monomial), c) for monomial, c in p.terms.items()]
    terms = [(summed, m, c * d) for summed, body, c in flat for m, d in body.terms.items()]
    ranges, ends = Counter[tuple[Poly, Poly]](), {1: list[Poly](), -1: list[Poly]()}
    for summed, monomial, _ in terms:
        ranges.update(r[:2] for k in summed if (r := b.limits(k, monomial)) and (r[0] - r[1]).free.isdisjoint(summed))
        for gap in (a.args[0] for a in conditions(monomial) if a.kind == kinds.GE):
            if len(own := [k for k in summed if k in gap.free]) == 1 and (end := gap.solve(own[0])) is not None:
                ends[1 if gap.terms[((own[0], 1),)] > 0 else -1].append(end)
    ranges.update(dict.fromkeys(((lo, hi) for lo in ends[1] for hi in ends[-1] if not ranges), 0))
    for (lo, hi), _ in ranges.most_common(3):
        k = b.fresh()
        if lo.free | hi.free <= p.free:
            parts = [_share(k, lo, hi, *part, context) for part in terms]
            if None not in parts:
                yield Summand(k, lo, hi, add(filter(None, parts)), context.given(f.within(lo, k.poly, hi)))


def _share(
    k: Atom, lo: Poly, hi: Poly, summed: b.Variables, monomial: Monomial, c: Fraction | int, context: Context
) -> Poly | None:
    """A term's part of the summand: the mean over its variables whose range fits, or else an equal share."""
    spans = {v: found[:2] for v in summed if (found := b.limits(v, monomial))}
    here = context.assuming([a for a in conditions(monomial) if a.kind == kinds.GE])
    own = {v: k.poly for v, span in spans.items() if span == (lo, hi)}
    own = own or {v: k.poly + x - lo for v, (x, y) in spans.items() if x - lo == y - hi and (x - lo).number}
    own = own or {v: k.poly for v in summed if here.holds(f.within(lo, v.poly, hi))}
    if not own:
        filled = context.signs(hi - lo + 1) == POSITIVE
        return b.total(summed, term(monomial, c)) * f.power(hi - lo + 1, -1) if filled else None
    parts = (b.total((w for w in summed if w is not v), b.substitute(term(monomial), {v: own[v]})) for v in own)
    return add(parts) * (Fraction(c) / len(own))
