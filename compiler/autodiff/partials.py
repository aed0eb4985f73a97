"""The derivative of one scalar body by each of its reads, with the condition under which that read counts."""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import lru_cache

import sympy as sp
from sympy import Expr

from eqc.compiler.ir.expr import FALSE, INFINITY, ONE, PI, TRUE, ZERO, Op, Read, failure, is_op, nodes, op, select
from eqc.compiler.ir.extended import GAMMAS, extended

Edge = tuple[Expr, Expr, Expr]
"""An argument, the derivative by it, and where that holds. Elsewhere it is 0, whatever it is multiplied by."""

_UNFOLLOWED = failure(
    "this derivative moves a jump in the integrand, whose place is not known or is shared with another",
    "split the integral there, so that the place is one of its limits",
    is_certain=True,
)
_SMOOTH: dict[str, Callable[[Expr, Expr], Expr]] = {  # from the argument and the result
    "exp": lambda x, y: y,
    "expm1": lambda x, y: op("exp", x),
    "log": lambda x, y: op("pow", x, -1),
    "log1p": lambda x, y: op("pow", 1 + x, -1),
    "sqrt": lambda x, y: 1 / (2 * y),
    "sin": lambda x, y: op("cos", x),
    "cos": lambda x, y: -op("sin", x),
    "tanh": lambda x, y: 1 - y**2,
    "sigmoid": lambda x, y: y * (1 - y),
    "arcsin": lambda x, y: 1 / op("sqrt", (1 - x) * (1 + x)),
    "arccos": lambda x, y: -1 / op("sqrt", (1 - x) * (1 + x)),
    "arctan": lambda x, y: 1 / (1 + x**2),
    "erf": lambda x, y: 2 * op("exp", -(x**2)) / op("sqrt", PI),
    "erfc": lambda x, y: -2 * op("exp", -(x**2)) / op("sqrt", PI),
    "erfinv": lambda x, y: op("sqrt", PI) * op("exp", y**2) / 2,
    "erfc_hazard": lambda x, y: y * (y - 2 * x),
    "tail_sigmoid": lambda x, y: y * Op("tail_sigmoid", -x),
    "tail_tanh": lambda x, y: 4 * Op("tail_sigmoid", 2 * x) * Op("tail_sigmoid", -2 * x),
    "lgamma": lambda x, y: Op("polygamma", ZERO, x),
    "abs": lambda x, y: op("sign", x),
}


@lru_cache(maxsize=1 << 14)
def edges(node: Expr) -> tuple[Edge, ...]:
    args = node.args
    if node.is_Add:
        return tuple((term, ONE, TRUE) for term in args)
    if node.is_Mul:
        return tuple((factor, sp.Mul(*args[:k], *args[k + 1 :]), TRUE) for k, factor in enumerate(args))
    if node.is_Pow:
        return ((node.base, node.exp * node.base ** (node.exp - 1), TRUE),)
    if not isinstance(node, Op):
        return ()
    if node.name in _SMOOTH:
        return ((args[0], _SMOOTH[node.name](args[0], node), TRUE),)
    match node.name, args:
        case "select", (condition, then, otherwise):
            return (then, ONE, condition), (otherwise, ONE, op("not", condition))
        case "maximum" | "minimum", (a, b):  # a tie goes to the first
            second = op("lt", a, node) if node.name == "maximum" else op("lt", node, a)
            return (a, ONE, op("not", second)), (b, ONE, second)
        case "logaddexp", (a, b):
            impossible = FALSE if a.is_Number or b.is_Number else op("eq", op("maximum", a, b), -INFINITY)
            gap = select(impossible, 0, a - b)
            return (a, Op("sigmoid", gap), TRUE), (b, Op("sigmoid", -gap), TRUE)
        case "pow", (base, power):
            by_base = op("or", op("ne", power, 0), op("ne", base, 0))
            return (base, power * op("pow", base, power - 1), by_base), (
                power,
                node * op("log", base),
                op("ne", base, 0),
            )
        case "implicit", (_, step):
            return ((step, Op("once", step), TRUE),)
        case "unfollowed", (gap,):
            return ((gap, select(op("eq", gap, gap), _UNFOLLOWED), TRUE),)  # so that those of two jumps do not cancel
        case "once", (step,):
            return ((step, Op("twice"), TRUE),)
        case "polygamma", (order, x):
            return ((x, Op("polygamma", order + 1, x), TRUE),)
        case "probit", (p,):  # 1 / φ(y), without the exponential, which would multiply the rounding of y
            tail, x = (select(op("lt", 2 * p, 1), *pair) for pair in ((p, 1 - p), (-node, node)))
            return ((p, op("sqrt", 2) / (tail * Op("erfc_hazard", x / op("sqrt", 2))), TRUE),)
        case "log_tail", (x,):
            return ((x, -Op("erfc_hazard", x), op("ne", x, INFINITY)),)
        case "scaled", (x, scale):
            return ((x, scale, TRUE),)
        case "bessel_j", (order, x):
            return ((x, (Op("bessel_j", order - 1, x) - Op("bessel_j", order + 1, x)) / 2, TRUE),)
        case "log_bessel", (order, x):
            ratio = x / (2 * (order + 1)) * op("exp", Op("log_bessel", order + 1, x) - node)
            return (order, _by_order(order, x), TRUE), (x, ratio, TRUE)
        case "extended", (inner,):
            return tuple(_joined(read, terms) for read, terms in partials(inner, ONE, varying(inner)).items())
        case "partial", (y, _):
            return ((y, ONE, TRUE),)  # only to trace what it depends on; it is replaced before it is differentiated
    return ()


def _joined(read: Read, terms: dict[Expr, Expr]) -> Edge:
    """One edge, so that nothing is rounded before its terms have cancelled."""
    total = sp.Add(*(map(select, terms, terms.values()) if len(terms) > 1 else terms.values()))
    return read, extended(total) if any(is_op(part, *GAMMAS) for part in nodes(total)) else total, op("or", *terms)


def _by_order(order: Expr, x: Expr) -> Expr:
    """It has no closed form. In extended precision, a central difference of the sixth order is enough."""
    step = (order + 1) / 1024
    gaps = (Op("log_bessel", order + k * step, x) - Op("log_bessel", order - k * step, x) for k in (1, 2, 3))
    return sum(weight * gap for weight, gap in zip((45, -9, 1), gaps, strict=True)) / (60 * step)


@lru_cache(maxsize=1 << 14)
def varying(expr: Expr) -> tuple[str, ...]:
    """The tensors that a derivative of `expr` can reach."""
    if isinstance(expr, Read):
        return (expr.name,)
    return tuple(dict.fromkeys(name for argument, _, _ in edges(expr) for name in varying(argument)))


def partials(
    body: Expr, cotangent: Expr, wanted: Container[str], is_mask: Callable[[Expr], bool] = lambda _: False
) -> dict[Read, dict[Expr, Expr]]:
    """For each read of a wanted tensor, `cotangent` times the derivative by it, as terms keyed by their conditions.

    A factor that `is_mask` may be infinite. What it has masked out has the cotangent 0, and passes nothing on.
    """
    found: dict[Expr, dict[Expr, Expr]] = {body: {TRUE: cotangent}}
    for node in reversed(list(nodes(body))):
        for argument, derivative, condition in edges(node) if node in found else ():
            if any(name in wanted for name in varying(argument)):
                terms = found.setdefault(argument, {})
                for outer, value in found[node].items():
                    if (both := op("and", outer, condition)) != FALSE:
                        masked = Op("vanishes", value, derivative) if is_mask(derivative) else FALSE
                        terms[both] = terms.get(both, ZERO) + select(masked, 0, value * derivative)
    return {node: terms for node, terms in found.items() if isinstance(node, Read) and node.name in wanted}
