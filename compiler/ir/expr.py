"""The scalar expressions that are the bodies of equations.

Sums, products and integer powers are SymPy's. Everything else is an inert `Op`, because SymPy's own functions
change meaning as they build (`sqrt(x)**2` becomes `x`). `op` builds one and folds only what is exact.
A condition is an expression too, with the value 1 or 0.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, Self

import sympy as sp
from sympy import Expr

ZERO, ONE, HALF = sp.S.Zero, sp.S.One, sp.S.Half
FALSE, TRUE = ZERO, ONE
INFINITY = sp.Symbol("inf")
PI = sp.Symbol("pi")
ROUNDING = sp.Dummy("rounding")
"""The relative error of one operation, in the precision that runs it."""

EXAMPLES = sp.Dummy("I", integer=True, positive=True)
"""The number of examples at hand. It is known only at run time, and an axis that ends at it is an example axis."""
DATA_SIZE = sp.Dummy("examples", integer=True, positive=True)
"""The number of examples in the whole of the data, of which those at hand may be a minibatch."""
STEPS = sp.Dummy("t", integer=True, nonnegative=True)
"""The number of training steps already taken."""
TRAINING = sp.Dummy("training", integer=True, nonnegative=True)
KEY = sp.Dummy("key", integer=True)
"""A hash of the seed and the evaluation's number. A draw is `uniform` of this, `mix`ed with its name and position."""

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "lt": operator.lt, "le": operator.le, "eq": operator.eq, "ne": operator.ne,
}  # fmt: skip
CONDITIONS = {*COMPARISONS, "and", "or", "not", "vanishes", "edge"}
"""`vanishes(a, b)` holds where a is 0 and b is not finite, as in 0 log 0. `edge(A, m, n)` is in rewrite/graphs.py."""
_LARGEST_EXACT_POWER = 4096


class _Named(Expr):  # type: ignore[misc]
    __slots__ = ("name",)
    is_commutative = True
    is_number = False
    name: str

    def __new__(cls, name: str, *args: Expr) -> Self:
        node: Self = Expr.__new__(cls, *args)
        node.name = name
        return node

    @property
    def func(self) -> Callable[..., Expr]:
        return partial(type(self), self.name)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.name, *self.args)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, *self.args)


class Read(_Named):
    """One element of the tensor `name`. Its args are the indices."""

    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return f"{self.name}[{', '.join(map(printer._print, self.args))}]" if self.args else self.name


class Op(_Named):
    """The function `name` of its args."""

    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return f"{self.name}({', '.join(map(printer._print, self.args))})"


class Failure(Op):
    """A NaN that is an error wherever it is selected. See failures.py."""

    __slots__ = ("facts",)
    facts: tuple[str, str, bool]

    def __new__(cls, *facts: Any) -> Self:
        node = super().__new__(cls, "undefined")
        node.facts = facts
        return node

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.facts

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.facts


def failure(message: str, hint: str = "", is_certain: bool = False) -> Expr:
    """Unless it `is_certain`, what fails in single precision is tried again in double."""
    return Failure(message, hint, is_certain)


def new_index(name: str) -> Expr:
    return sp.Dummy(name, integer=True)


UNDEFINED = Op("undefined")
"""The value where no branch applies: NaN, until cases.py makes it a failure."""
NOT_A_NUMBER = Op("undefined", ZERO)
"""A NaN that stays one."""
KEPT = Op("kept")
"""In what an evaluation bar puts in a tensor's place: this element still follows from the tensor's own equations."""


def is_op(expr: Expr, *names: str) -> bool:
    return isinstance(expr, Op) and expr.name in names


@lru_cache(maxsize=1 << 16)
def is_index(expr: Expr) -> bool:
    """Is this integer arithmetic? A value read from a tensor is not, until `index` says that it is whole."""
    if isinstance(expr, Op):
        operands = expr.args[1:] if expr.name == "select" else expr.args
        if expr.name in ("maximum", "minimum", "abs", "select"):
            return all(map(is_index, operands))
        return expr.name in ("div", "mod", "index", "item", "len", "mix")
    if expr.is_Atom:
        return bool(expr.is_integer)
    if expr.is_Pow:
        return bool(expr.exp > 0) and is_index(expr.base)
    return not isinstance(expr, Read) and all(map(is_index, expr.args))


@lru_cache(maxsize=1 << 16)
def symbols(expr: Expr) -> frozenset[Expr]:
    return frozenset([expr]) if expr.is_Symbol else frozenset().union(*map(symbols, expr.args))


@lru_cache(maxsize=1 << 16)
def reads(expr: Expr) -> tuple[Read, ...]:
    inner = dict.fromkeys(read for argument in expr.args for read in reads(argument))
    return (*inner, expr) if isinstance(expr, Read) else tuple(inner)


def op(name: str, *args: Expr | int) -> Expr:
    operands = [sp.Integer(a) if isinstance(a, int) else a for a in args]
    folded = _FOLDS[name](*operands) if name in _FOLDS else None
    return Op(name, *operands) if folded is None else folded


def select(condition: Expr, then: Expr | int, otherwise: Expr | int = 0) -> Expr:
    return op("select", condition, then, otherwise)


def all_of(conditions: Iterable[Expr]) -> Expr:
    return op("and", *conditions)


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    return () if condition == TRUE else condition.args if is_op(condition, "and") else (condition,)


def between(lo: Expr, value: Expr, hi: Expr) -> Expr:
    return op("and", op("le", lo, value), op("le", value, hi))


def _fold_comparison(name: str, a: Expr, b: Expr) -> Expr | None:
    if (a.is_Number and b.is_Number) or (is_index(a) and is_index(b) and (a - b).is_Number):
        return TRUE if COMPARISONS[name](a - b, 0) else FALSE
    return None


def _fold_junction(name: str, neutral: Expr, *conditions: Expr) -> Expr:
    parts = dict.fromkeys(p for c in conditions for p in (c.args if is_op(c, name) else (c,)) if p != neutral)
    if 1 - neutral in parts or any(is_op(p, "not") and p.args[0] in parts for p in parts):
        return 1 - neutral
    return Op(name, *parts) if len(parts) > 1 else next(iter(parts), neutral)


def _fold_not(condition: Expr) -> Expr | None:
    if condition.is_Number:
        return 1 - condition
    if is_op(condition, "not"):
        return condition.args[0]
    if is_op(condition, "eq", "ne"):
        return op("ne" if condition.name == "eq" else "eq", *condition.args)
    if is_op(condition, "lt", "le") and all(map(is_index, condition.args)):  # with a NaN, neither would hold
        return op("le" if condition.name == "lt" else "lt", *reversed(condition.args))
    return None


def _fold_select(condition: Expr, then: Expr, otherwise: Expr) -> Expr | None:
    if condition.is_Number or then == otherwise:
        return otherwise if condition == FALSE else then
    if is_op(condition, "not") and then == 0:
        return select(condition.args[0], otherwise, then)
    if is_op(then, "select") and then.args[2] == otherwise:
        return select(op("and", condition, then.args[0]), then.args[1], otherwise)
    return None


def _fold_pow(base: Expr, exponent: Expr) -> Expr | None:
    if exponent.is_Integer and abs(exponent) <= _LARGEST_EXACT_POWER:
        if isinstance(base, _Named) and exponent.p not in (0, 1):  # SymPy would only ask in vain what it knows of it
            return sp.Pow(base, exponent, evaluate=False)
        huge = base.is_Number and max(base.p.bit_length(), base.q.bit_length()) * abs(exponent) > 100_000
        return None if huge or (base == 0 and exponent < 0) else base**exponent
    if exponent.is_Number and exponent.q == 2 and abs(exponent) < 4:
        return op("sqrt", base) ** exponent.p if base != 0 else None
    if is_op(base, "exp"):
        return op("exp", base.args[0] * exponent)
    return ONE if base == 1 else None


def _fold_floor(value: Expr) -> Expr | None:
    if value.is_Number:
        return sp.floor(value)
    if reads(value):
        return None
    numerator, denominator = sp.fraction(sp.together(value))
    return op("div", numerator, denominator) if is_index(numerator) and is_index(denominator) else None


def _fold_item(values: Expr, position: Expr) -> Expr | None:
    known = isinstance(values, sp.Tuple) and position.is_Integer and 0 <= position < len(values)
    return values[position] if known else None


def _on_numbers(function: Callable[..., Expr]) -> Callable[..., Expr | None]:
    return lambda *args: function(*args) if all(a.is_Number for a in args) else None


def _at(point: Expr, value: Expr) -> Callable[[Expr], Expr | None]:
    return lambda x: value if x == point else None


_FOLDS: dict[str, Callable[..., Expr | None]] = {
    **{name: partial(_fold_comparison, name) for name in COMPARISONS},
    "and": partial(_fold_junction, "and", TRUE),
    "or": partial(_fold_junction, "or", FALSE),
    "not": _fold_not,
    "edge": lambda _, a, b: TRUE if a == b else None,
    "select": _fold_select,
    "pow": _fold_pow,
    "floor": _fold_floor,
    "item": _fold_item,
    "len": lambda values: sp.Integer(len(values)) if isinstance(values, sp.Tuple) else None,
    "div": lambda a, b: a if b == 1 else a // b if a.is_Number and b.is_Number and b != 0 else None,
    "mod": lambda a, b: ZERO if b == 1 else a % b if a.is_Number and b.is_Number and b != 0 else None,
    "index": lambda value: value if is_index(value) else None,
    "sg": lambda value: None if reads(value) and not is_op(value, "sg") else value,
    "sqrt": lambda x: root if x.is_Number and (root := sp.sqrt(x)).is_Rational else None,
    "maximum": _on_numbers(max),
    "minimum": _on_numbers(min),
    "abs": _on_numbers(abs),
    "sign": _on_numbers(sp.sign),
    "exp": _at(ZERO, ONE),
    "log": _at(ONE, ZERO),
    "sin": _at(ZERO, ZERO),
    "cos": _at(ZERO, ONE),
    "tanh": _at(ZERO, ZERO),
}


def rebuild(expr: Expr, args: Iterable[Expr]) -> Expr:
    """The same node over other arguments."""
    args = tuple(args)
    if len(args) == len(expr.args) and all(map(operator.is_, args, expr.args)):
        return expr
    if expr.is_Pow:
        return op("pow", *args)
    return op(expr.name, *args) if isinstance(expr, Op) else expr.func(*args)


def transform(expr: Expr, rule: Callable[[Expr], Expr]) -> Expr:
    """Apply `rule` to every node, innermost first. A shared node is visited once."""
    done: dict[Expr, Expr] = {}

    def visit(node: Expr) -> Expr:
        if node not in done:
            done[node] = rule(rebuild(node, map(visit, node.args)))
        return done[node]

    return visit(expr)


def substitute(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Replace symbols, all at once."""
    if expr.is_Atom:
        return values.get(expr, expr)
    done, keys = dict(values), frozenset(values)

    def visit(node: Expr) -> Expr:
        if node not in done:
            done[node] = node if keys.isdisjoint(symbols(node)) else rebuild(node, map(visit, node.args))
        return done[node]

    return visit(expr)


def replace_reads(expr: Expr, rule: Callable[[Read], Expr]) -> Expr:
    return transform(expr, lambda node: rule(node) if isinstance(node, Read) else node)


def nodes(*exprs: Expr) -> Iterator[Expr]:
    """Every distinct node, each after its arguments."""
    seen: set[Expr] = set()

    def visit(node: Expr) -> Iterator[Expr]:
        if node not in seen:
            seen.add(node)
            for argument in node.args:
                yield from visit(argument)
            yield node

    for expr in exprs:
        yield from visit(expr)


def replace_nodes(expr: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    """Apply `rule` outermost first. Where it gives None, go on to the arguments."""
    done: dict[Expr, Expr] = {}

    def visit(node: Expr) -> Expr:
        if node not in done:
            found = rule(node)
            done[node] = rebuild(node, map(visit, node.args)) if found is None else found
        return done[node]

    return visit(expr)


def factors(expr: Expr) -> tuple[Expr, ...]:
    return tuple(sp.Mul.make_args(expr))


def is_leaf(expr: Expr) -> bool:
    """Does it cost nothing to repeat this?"""
    return bool(expr.is_Atom) or (isinstance(expr, Read) and len(reads(expr)) == 1)
