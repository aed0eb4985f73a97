"""Two sizes that must be equal in, of which one is a multiple of an unknown; the unknowns' values out.

The 𝐈 of (𝐈 ⊗ A) vec(X) has the size that makes ? · n = n · m. In 𝐈 ⊗ A + B ⊗ 𝐈, ? · n = m · ?′ leaves a factor open.
"""

from __future__ import annotations

from collections.abc import Callable, Set

import sympy as sp
from sympy import Expr

from eqc.compiler.ir.expr import ONE, symbols


def solve_products(a: Expr, b: Expr, unknowns: Set[Expr], fresh: Callable[[Expr], Expr]) -> dict[Expr, Expr]:
    """Nothing, unless the solution is an integer whatever the sizes are. `fresh` makes an unknown like a given one."""
    if (symbols(a) | symbols(b)).isdisjoint(unknowns):
        return {}
    (known_a, x), (known_b, y) = (size.as_independent(*unknowns, as_Add=False) for size in (a, b))
    if x == y or not all(part == 1 or part in unknowns for part in (x, y)):
        return {}
    common = sp.gcd(known_a, known_b)
    wanted = {x: sp.cancel(known_b / common), y: sp.cancel(known_a / common)}
    if ONE in wanted:
        return wanted if wanted.pop(ONE) == 1 else {}
    factor = fresh(x)
    return {unknown: multiple * factor for unknown, multiple in wanted.items()}
