"""Whether linear inequalities over the integers contradict each other. A product counts as a variable of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from eqc.compiler.analysis.fourier_motzkin import is_infeasible
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import Atom, Monomial, Poly, term

_MOST_ROWS = 300


def contradicts(gap: Poly, known: Iterable[Poly], implied: Callable[[Atom], Iterable[Poly]]) -> bool:
    """Can `gap` not be at least 0 while all the `known` are? `implied` gives more such, for an atom that occurs."""
    rows, waiting, seen = [gap], list(known), {Monomial()}
    for row in rows:  # grows as it is walked
        for monomial in (m for m in row.terms if m not in seen):
            seen.add(monomial)
            rows += [p for p in waiting if monomial in p.terms]
            waiting = [p for p in waiting if monomial not in p.terms]
            if all(a.kind == kinds.SIZE for a, _ in monomial):
                rows += [term(monomial) - term((*monomial, (a, -1))) for a, _ in monomial]
            elif alone := term(monomial).single:
                rows += implied(alone)
    return is_infeasible(({m: int(c) for m, c in row.terms.items()} for row in rows), Monomial(), _MOST_ROWS)
