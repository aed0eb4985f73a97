"""Whether linear inequalities over the integers contradict each other. A product counts as a variable of its own."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable

from eqc.compiler.verify.prove.terms.polynomial import Atom, Monomial, Poly, term

Row = dict[Monomial, int]
_MOST_ROWS = 300


def contradicts(gap: Poly, known: Iterable[Poly], implied: Callable[[Atom], Iterable[Poly]]) -> bool:
    """Can `gap` not be at least 0 while all the `known` are? `implied` gives more such, for an atom that occurs."""
    rows, waiting, seen = [gap], list(known), {Monomial()}
    for row in rows:  # grows as it is walked
        for monomial in (m for m in row.terms if m not in seen):
            seen.add(monomial)
            rows += [p for p in waiting if monomial in p.terms]
            waiting = [p for p in waiting if monomial not in p.terms]
            if all(a.kind == "size" for a, _ in monomial):
                rows += [term(monomial) - term((*monomial, (a, -1))) for a, _ in monomial]
            elif alone := term(monomial).single:
                rows += implied(alone)
    return _infeasible([{m: int(c) for m, c in row.terms.items()} for row in rows])


def _infeasible(rows: list[Row]) -> bool:
    """Fourier–Motzkin elimination, which rounds each constant down."""
    while not any(len(row) == 1 and row.get((), 0) < 0 for row in rows):
        uses = Counter(monomial for row in rows for monomial in row if monomial)
        if not uses:
            return False
        variable = min(uses, key=uses.__getitem__)
        lower, upper = ([row for row in rows if row.get(variable, 0) * sign > 0] for sign in (1, -1))
        rows = [row for row in rows if variable not in row]
        for a, b in ((a, b) for a in lower for b in upper):
            total = {m: c for m in a | b if (c := a.get(m, 0) * -b[variable] + b.get(m, 0) * a[variable])}
            common = math.gcd(*(c for m, c in total.items() if m)) or 1
            if (row := {m: c // common for m, c in total.items()}) not in rows and len(rows) < _MOST_ROWS:
                rows.append(row)
    return True
