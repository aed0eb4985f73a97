"""Whether a goal is plainly false, judged in floating point at a few points that a Context allows.

This only keeps a search from what it could not prove. No proof rests on it.
"""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from eqc.compiler.ir.kinds import MatrixOp, SetKind
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import functions, kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Monomial, Poly, number
from eqc.compiler.verify.prove.theories.ac_matching import Rule
from eqc.compiler.verify.prove.theories.context import MEANINGS, Context, Fact, Knowledge
from eqc.compiler.verify.prove.theories.definiteness import LEAST_EIGENVALUE
from eqc.compiler.verify.prove.theories.intervals import sign_of

Scope = Mapping[Atom, float]
_DRAWN, _USED, _LARGEST_SIZE, _MOST_POINTS = 48, 12, 3, 3000
_TOLERANCE = 1e-7
_FUNCTIONS: dict[kinds.Kind, Callable[..., float]] = {
    kinds.PI: lambda: math.pi, kinds.BASE: float, kinds.EXP: math.exp, kinds.ABS: abs, kinds.MAXIMUM: max,
    kinds.POW: math.pow, kinds.FLOOR: math.floor, kinds.AS_INTEGER: float, functions.SIN: math.sin,
    functions.COS: math.cos, functions.TANH: math.tanh, functions.ARCTAN: math.atan, functions.ERF: math.erf,
    functions.LGAMMA: math.lgamma,
}  # fmt: skip
_OF_MATRICES: dict[object, Callable[[np.ndarray], Any]] = {
    kinds.DET: np.linalg.det,
    kinds.INVERSE: np.linalg.inv,
    LEAST_EIGENVALUE: lambda m: np.linalg.eigvalsh(m)[0] if np.allclose(m, m.T) else np.float64(-1),
    MatrixOp.SPECTRAL_NORM: lambda m: np.linalg.norm(m, 2),
    MatrixOp.EIGENVALUES: lambda m: np.diag(np.linalg.eigvalsh(m)[::-1]),
    MatrixOp.SINGULAR_VALUES: lambda m: np.diag(np.linalg.svd(m, compute_uv=False)),
}
_STRUCTURAL = (
    kinds.SIZE,
    kinds.SYMBOL,
    kinds.INDEX,
    kinds.REAL,
    kinds.ELEMENT,
    kinds.LOG,
    kinds.SUM,
    kinds.PROD,
    kinds.MAX,
)
_KNOWN = frozenset({*_FUNCTIONS, *_OF_MATRICES, *_STRUCTURAL, kinds.ARRAY, *kinds.INDICATORS})
_NO_VALUE = (ArithmeticError, ValueError, IndexError, np.linalg.LinAlgError)


def is_hopeless(p: Poly, context: Context) -> bool:
    """Is it negative at one of the points?"""
    for sample in _allowed(context) if _can_evaluate(p) else ():
        with suppress(*_NO_VALUE):
            if sample.sign(p, {}) < 0:
                return True
    return False


def _can_evaluate(p: Poly) -> bool:
    return all((a.name if a.kind == kinds.OPAQUE else a.kind) in _KNOWN for a in p.atoms)


def _allowed(context: Context) -> Iterator[_Sample]:
    knowledge = context.knowledge
    facts = [*context.facts, *(Fact(a.poly - value, MEANINGS[kinds.EQ]) for a, value in context.values.items())]
    is_built_in = all(_simplex(rule) or _is_orthogonality(rule, knowledge) for rule in knowledge.rules)
    if is_built_in and all(_can_evaluate(fact.of) and _can_evaluate(fact.guard) for fact in facts):
        bare = Context(knowledge).ground
        if _Sample not in bare.memo:
            bare.memo[_Sample] = [_Sample(bare, seed) for seed in range(_DRAWN)]
        pool = bare.memo[_Sample]
        yield from itertools.islice((sample for sample in pool if all(map(sample.satisfies, facts))), _USED)


def _simplex(rule: Rule) -> Atom | None:
    """The element of which the rule says that it sums to 1."""
    total = Poly({rule.pattern: 1}).single
    own = [x for x in total.args[0].factors if x[0].kind != kinds.GE] if total and total.kind == kinds.SUM else []
    is_plain = len(own) == 1 and own[0][0].kind == kinds.ELEMENT and own[0][1] == 1
    return own[0][0] if is_plain and rule.value == ONE else None


def _is_orthogonality(rule: Rule, knowledge: Knowledge) -> bool:
    kept = {knowledge.structure.get(f.tensor_of(a)) for a in Poly({rule.pattern: 1}).inner(kinds.ELEMENT)}
    return kept == {SetKind.ORTH}


class _Sample:
    """Each value is drawn when it is first asked for, from a seed that its name gives."""

    def __init__(self, context: Context, seed: int) -> None:
        self.context, self.seed = context, seed
        self.scale = (1, 3, 0.3)[seed % 3]
        self._known: dict[object, float] = {}
        self._holds: dict[Fact, bool] = {}
        self._matrices: dict[object, np.ndarray] = {}

    def _random(self, *key: object) -> random.Random:
        return random.Random(repr((self.seed, key)))

    def satisfies(self, fact: Fact) -> bool:
        if fact not in self._holds:
            self._holds[fact] = False
            with suppress(*_NO_VALUE):
                scopes = (x for m in fact.guard.terms for x in self._points(fact.variables, m, {}))
                self._holds[fact] = all(self.sign(fact.of, scope) in fact.signs for scope in scopes)
        return self._holds[fact]

    def sign(self, p: Poly, scope: Scope) -> int:
        terms = [c * self._product(monomial, scope) for monomial, c in p.terms.items()]
        total = math.fsum(terms)
        return sign_of(total) if abs(total) > _TOLERANCE * max(1e-3, math.fsum(map(abs, terms))) else 0

    def _value(self, p: Poly, scope: Scope) -> float:
        return sum(float(c) * self._product(monomial, scope) for monomial, c in p.terms.items())

    def _product(self, monomial: Monomial, scope: Scope) -> float:
        result = 1.0
        for a, e in _tests_first(monomial):
            x = self._atom(a, scope)
            if not x and a.kind in kinds.INDICATORS:
                return 0.0
            result *= x if e == 1 else math.pow(x, e)
        return result

    def _atom(self, a: Atom, scope: Scope) -> float:
        if a in scope:
            return scope[a]
        key = (a, *(scope.get(v) for v in a.free))
        if key not in self._known:
            self._known[key] = self._computed(a, scope)
        return self._known[key]

    def _computed(self, a: Atom, scope: Scope) -> float:
        if a.kind in (kinds.SIZE, kinds.SYMBOL, kinds.INDEX):
            draws = self._random(a.name)
            return min(draws.randint(1, _LARGEST_SIZE), draws.randint(1 + (a.kind == kinds.SIZE), _LARGEST_SIZE))
        if a.kind == kinds.REAL:
            return self._random(a.name).gauss(0, self.scale)
        if a.kind in kinds.INDICATORS:
            return self.sign(a.args[0], scope) in MEANINGS[a.kind]
        if a.bound:
            return self._of_binder(a, scope)
        if function := _OF_MATRICES.get(a.name if a.kind == kinds.OPAQUE else a.kind):
            whole = self._array(a.args[0].factors[0][0], scope)
            return float(function(whole)[tuple(int(self._value(x, scope)) - 1 for x in a.args[1:])])
        args = [self._value(arg, scope) for arg in a.args]
        if a.kind == kinds.ELEMENT:
            return self._element(a, tuple(map(int, args)), scope)
        return math.log(abs(args[0]) if a.name else args[0]) if a.kind == kinds.LOG else _FUNCTIONS[a.kind](*args)

    def _of_binder(self, a: Atom, scope: Scope) -> float:
        body, *rest = a.args
        if a.kind == kinds.PROD:
            lo, hi = (int(self._value(end, scope)) for end in rest)
            return math.prod(self._value(body, {**scope, a.bound[0]: k}) for k in range(lo, min(hi, lo + 99) + 1))
        guard = rest[0] if rest else body
        values = (self._value(body, point) for m in guard.terms for point in self._points(a.bound, m, scope))
        return max(values) if a.kind == kinds.MAX else sum(values)

    def _points(self, variables: tuple[Atom, ...], monomial: Monomial, scope: Scope) -> Iterator[Scope]:
        """Those at which its indicators hold. Each variable must have limits in terms of those that are fixed."""
        tests = tuple(factor for factor in monomial if factor[0].kind in kinds.INDICATORS)
        if not variables:
            yield from [scope] if self._product(tests, scope) else ()
            return
        for v in variables:
            later = tuple(other for other in variables if other is not v)
            ends: dict[int, list[float]] = {1: [], -1: []}
            for gap in (a.args[0] for a, _ in tests if a.kind == kinds.GE and a.free.isdisjoint(later)):
                if (c := gap.terms.get(((v, 1),))) in (1, -1):
                    ends[int(c)].append(-c * self._value(gap, {**scope, v: 0}))
            if ends[1] and ends[-1] and (min(ends[-1]) - max(ends[1])) ** len(variables) < _MOST_POINTS:
                for k in range(int(max(ends[1])), int(min(ends[-1])) + 1):
                    yield from self._points(later, monomial, {**scope, v: k})
                return
        raise ValueError

    def _array(self, a: Atom, scope: Scope) -> np.ndarray:
        key = (a, *(scope.get(v) for v in a.free))
        if key not in self._matrices:
            rows, columns = (range(1, int(self._value(size, scope)) + 1) for size in a.args[1:])
            if len(rows) * len(columns) > _MOST_POINTS:
                raise ValueError
            entries = [[{**scope, a.bound[0]: i, a.bound[1]: j} for j in columns] for i in rows]
            self._matrices[key] = np.array([[self._value(a.args[0], point) for point in row] for row in entries])
        return self._matrices[key]

    def _element(self, a: Atom, at: tuple[int, ...], scope: Scope) -> float:
        assert isinstance(a.name, f.Label)
        name, structure = a.name.tensor, self.context.structure_of(a)
        if structure in (SetKind.SPD, SetKind.ORTH):
            size = int(self._value(self.context.order_of(a), scope))
            if size**2 > _MOST_POINTS:
                raise ValueError
            return float(_structured(structure, size, repr((self.seed, name, at[:-2])))[at[-2] - 1, at[-1] - 1])
        if structure not in (None, SetKind.SYM):
            raise ValueError
        if structure or a.name.symmetric:
            at = (*at[:-2], *sorted(at[-2:]))
        for rule in self.context.knowledge.rules:
            if (own := _simplex(rule)) and own.name == a.name:
                total, fixed = rule.pattern[0][0], dict(zip((x.factors[0][0] for x in own.args), at, strict=True))
                points = self._points(
                    total.bound, next(iter(total.args[0].terms)), {v: fixed[v] for v in rule.variables}
                )
                others = (tuple(int(self._value(x, point)) for x in own.args) for point in points)
                return self._random(name, at).expovariate(1) / sum(self._random(name, x).expovariate(1) for x in others)
        fixed_element = f.element(a.name, *map(number, at)).factors[0][0]
        if fixed_element not in self._known:
            self._known[fixed_element] = self._in_its_set(fixed_element, self._random(name, at))
        return self._known[fixed_element]

    def _in_its_set(self, a: Atom, draws: random.Random) -> float:
        """A limit that is not a number is met by chance, or the sample is not used."""
        known, x = self.context.interval(a.poly), draws.gauss(0, self.scale)
        (lo, _), (hi, _) = known.lo, known.hi
        if math.isfinite(lo) and math.isfinite(hi):
            x = draws.uniform(float(lo), float(hi))
        elif math.isfinite(lo) or math.isfinite(hi):
            x = lo + abs(x) if math.isfinite(lo) else hi - abs(x)
        x = round(x) if a.is_integer else x
        if any(
            not _can_evaluate(fact.of) or self.sign(fact.of, {a: x}) not in fact.signs for fact in self.context.about(a)
        ):
            raise ValueError
        return x


@lru_cache(maxsize=1 << 12)
def _tests_first(monomial: Monomial) -> Monomial:
    return tuple(sorted(monomial, key=lambda factor: factor[0].kind not in kinds.INDICATORS))


@lru_cache(maxsize=1 << 10)
def _structured(kind: SetKind, size: int, seed: str) -> np.ndarray:
    draws = random.Random(seed)
    m = np.array([[draws.gauss(0, 1) for _ in range(size)] for _ in range(size)])
    return np.linalg.qr(m)[0] if kind == SetKind.ORTH else m @ m.T + np.eye(size) / 10
