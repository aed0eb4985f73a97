"""What a term stands for while it is lowered, and the Program that grows meanwhile."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.integer_sets import Region, slope
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.names.symbol_table import Clause
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.clauses import read_pieces
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, ONE, TRUE, ZERO, Read, is_index, is_leaf, is_op, new_index, reads, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind, SetKind
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import Access, Axis, Builder, Domain, Equation, Program, Size, indices
from eqc.compiler.ir.sizes import Sizes
from eqc.compiler.ir.theory import Law, Restriction, Signature
from eqc.compiler.ir.traversal import rebuild, substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Label, Severity, Source, Span, SpecError, error_at

from .bounding_box import boxed, widened
from .complex_to_real import Halves, real_only, take_apart

if TYPE_CHECKING:
    from eqc.compiler.elaborate.names.prelude import Prelude


class NotYet(Exception):
    """A name was used whose shape is not known: it is part of a recurrence being solved, or it had an error."""


class Withheld(SpecError):
    """Something that training can use and claims cannot, or the reverse. It is an error only where it is used."""


class OnlyInClaims(Withheld):
    """Something that has a meaning, but no value that training could compute."""


def only_in_claims(message: str, span: Span, *hints: str) -> OnlyInClaims:
    return OnlyInClaims(*error_at(Code.ONLY_IN_CLAIMS, message, span, *hints).diagnostics)


@dataclass(frozen=True)
class Value:
    """A tensor-valued expression: `body` is its element at the indices of `axes`."""

    body: Expr
    axes: tuple[Axis, ...] = ()
    row: bool = False
    """Its last axis, when that is the only one left, lies along a row."""
    loose: bool = False
    """Bold zeros or ones, which take the shape that their context needs."""
    padded: bool = False
    condition: bool = False
    recurring: frozenset[int] = frozenset()
    """The axes, counted from the last, that never give an index its range."""
    origin: Expr = ZERO
    span: Span | None = field(default=None, compare=False)
    entity: Entity | None = field(default=None, compare=False)

    @property
    def rank(self) -> int:
        return len(self.axes)

    @property
    def is_row(self) -> bool:
        return self.row and self.rank == 1

    @property
    def text(self) -> str:
        return self.span.text if self.span else "this"

    def at(self, *places: Expr) -> Expr:
        return substitute(self.body, dict(zip(indices(self.axes), places, strict=True)))

    def aligned(self, axes: Sequence[Axis]) -> Expr:
        """The element at the same position along `axes`, whose ranges may start elsewhere."""
        if not self.axes or self.loose:
            return self.body
        return self.at(*(new.index + (own.lo - new.lo) for new, own in zip(axes, self.axes, strict=True)))

    def substitute(self, values: Mapping[Expr, Expr]) -> Value:
        """Replace symbols. An axis whose index is replaced is removed."""
        axes = tuple(a.map(lambda limit: substitute(limit, values)) for a in self.axes if a.index not in values)
        return replace(self, body=substitute(self.body, values), axes=axes)

    def fresh(self) -> Value:
        """The same value over new index symbols, so that it can meet itself."""
        names = {axis.index: new_index(axis.index.name) for axis in self.axes}
        axes = tuple(Axis(names[a.index], substitute(a.lo, names), substitute(a.hi, names)) for a in self.axes)
        return replace(self, body=substitute(self.body, names), axes=axes)

    def with_body(self, body: Expr) -> Value:
        """Another value of this shape."""
        return Value(body, self.axes, self.row, self.loose, span=self.span)


@dataclass(frozen=True)
class Factor:
    """One declaration of a distribution, such as `p(x | z, θ)`. The variables go by their letters."""

    tensor: str
    """Its probabilities or, if it has parameters, the unspecified function whose softmax they are."""
    conditions: Mapping[str, Axis]
    outcomes: Mapping[str, Axis]
    parameters: tuple[str, ...]
    """The real names that it depends on."""


def axis_of(size: Expr, name: str = "j") -> Axis:
    return Axis(new_index(name), ONE, size)


class Work(Builder):
    """Everything that elaboration has found so far."""

    def __init__(self, prelude: Prelude, overrides: Mapping[str, Expr], exact: bool = False) -> None:
        super().__init__(Program({}, ()))
        self.prelude, self.overrides = prelude, overrides
        self.exact = exact
        """Is this for claims, where nothing is estimated from draws or on a grid? See compiler/claims.py."""
        self.keeps_calls_in: Source | None = None
        """The file whose calls calls.py is to mark."""
        self.laws: dict[str, Law] = {}
        self.noise: dict[str, str] = {}
        """The source that each continuous random name is defined from."""
        self.functions: dict[str, Signature] = {}
        self.restrictions: list[Restriction] = []
        self.lowered: dict[t.Term, Value] = {}
        """For claims, the latest value of each term."""
        self.joint: dict[str, int] = {}
        self.factors: dict[Entity, list[Factor]] = {}
        self.clauses: ChainMap[Entity, list[Clause]] = ChainMap({}, prelude.clauses)
        self.needs: dict[Entity, list[Entity]] = {}
        self.values: dict[Entity, Value] = {}
        self.withheld: dict[Entity, Withheld] = {}
        """The names that cannot be used here, each with the error for a use."""
        self.size_table: dict[str, Size] = {}
        self.sizes = Sizes(self.size_table)
        self.groups: dict[str, tuple[str, ...]] = {}
        """The parameters and states that each group's tensor is made of."""
        self.recomputed: set[str] = set()
        """The tensors of which some evaluation bar replaces a part, and computes the rest again."""
        self.has_complex = False
        self.halves: Halves = {}
        """The real and the imaginary part of each complex tensor of the earlier statements."""
        self.accesses: list[Access] = []
        self.initial: dict[str, str] = {}
        self.warnings: list[Diagnostic] = []
        self.ranges: dict[t.Binder, Axis] = {}
        self.readings: dict[Span, tuple[t.Term, ...]] = {}
        """An objective, or the two sides and the indices of an assignment, as they were read."""
        self.sources: dict[Entity, tuple[tuple[t.Binder, ...], t.Term | None]] = {}
        """The indices of each declared tensor, and its value or its distribution, as they were read."""
        self.rules: dict[Span, t.Term] = {}
        """The rule of each objective, with all its arguments."""
        self.subscripts: dict[t.Term, Sequence[t.Term]] = {}
        """The indices of each use of a name, as its axes settled them."""
        self.powers: set[t.Term] = set()
        """Where a superscript T was a power."""
        self.inferred_at: dict[Expr, Label] = {}
        self.strided: set[Entity] = set()
        self.examples = tuple(Axis(new_index("i" + "'" * primes), ONE, EXAMPLES) for primes in range(3))
        self.numerator_layout = False
        """That of the spec's own section, in which derivations are printed."""
        self.rule_phi: Entity | None = None
        self.lenient = False
        """True while the shapes of a recurrence are guessed, when a mismatch means nothing yet."""
        self.nested_calls, self.too_large = 0, set[Entity]()
        """The calls within the latest outermost one, and the functions that were found to make too many."""
        self._pieces: dict[Entity, tuple[t.Piece, ...]] = {}
        self._unknowns: dict[Expr, SpecError] = {}
        self._solved: dict[Expr, Expr] = {}

    @property
    def is_for_claims(self) -> bool:
        """A derivation is exact too, but needs a formula for everything."""
        return self.exact and self.keeps_calls_in is None

    def pieces(self, entity: Entity) -> tuple[t.Piece, ...]:
        if entity not in self._pieces:
            self._pieces[entity] = ()  # stays so if it cannot be read, and its error is reported once
            self._pieces[entity] = read_pieces(self.clauses[entity])
        if not self._pieces[entity]:
            raise NotYet
        return self._pieces[entity]

    def setting(self, name: str, default: Expr) -> Expr:
        """A size of the language's own, such as `draws`, which a file may declare itself."""
        symbol = sp.Symbol(name, integer=True, positive=True)
        return self.size_table.setdefault(name, Size(symbol, self.overrides.get(name, default), None)).symbol

    def unknown(self, unsolved: SpecError) -> Expr:
        """A limit that the context must fix before the statement ends."""
        symbol = sp.Dummy("?", integer=True)
        self._unknowns[symbol] = unsolved
        return symbol

    def is_unknown(self, expr: Expr) -> bool:
        return self.resolve(expr) in self._unknowns

    def is_open(self, expr: Expr) -> bool:
        """Does it depend on a limit that is not known yet?"""
        return not symbols(self.resolve(expr)).isdisjoint(self._unknowns)

    def was_unknown(self, expr: Expr) -> bool:
        return expr in self._unknowns

    def solve(self, unknown: Expr, value: Expr) -> None:
        if self.resolve(unknown) not in symbols(self.resolve(value)):
            self._solved[self.resolve(unknown)] = value

    def resolve(self, expr: Expr) -> Expr:
        while not self._solved.keys().isdisjoint(symbols(expr)):
            expr = substitute(
                expr, {symbol: self._solved[symbol] for symbol in symbols(expr) if symbol in self._solved}
            )
        return expr

    def settled(self, expr: Expr) -> Expr:
        """`expr` without unknowns, or the unsolved about the first."""
        expr = self.resolve(expr)
        if left := symbols(expr) & self._unknowns.keys():
            raise self._unknowns[min(left, key=lambda symbol: symbol.dummy_index)]
        return expr

    @contextmanager
    def attempt(self, keep: bool = True) -> Iterator[None]:
        """Undo what is added inside, if it fails or is not to be kept."""
        marks = len(self.tensors), len(self.equations), len(self.accesses), len(self.warnings), len(self._solved)
        failed, named, restricted = True, len(self.values), len(self.restrictions)
        try:
            yield
            failed = False
        finally:
            if failed or not keep:
                self.tensors = dict(list(self.tensors.items())[: marks[0]])
                self.values = dict(islice(self.values.items(), named))
                self.initial = {name: source for name, source in self.initial.items() if name in self.tensors}
                self.laws = {name: law for name, law in self.laws.items() if name in self.tensors}
                self.halves = {name: parts for name, parts in self.halves.items() if name in self.tensors}
                self.noise = {name: source for name, source in self.noise.items() if source in self.tensors}
                del self.equations[marks[1] :], self.accesses[marks[2] :], self.warnings[marks[3] :]
                del self.restrictions[restricted:]
                self._solved = dict(list(self._solved.items())[: marks[4]])

    @contextmanager
    def statement(self) -> Iterator[None]:
        """Lower one top-level statement, by the end of which every range must be known."""
        tensors, equations, accesses = len(self.tensors), len(self.equations), len(self.accesses)
        ranges = len(self.ranges)
        with self.attempt():
            yield
            self.equations[equations:] = [equation.map(self.settled) for equation in self.equations[equations:]]
            for tensor in list(islice(reversed(self.tensors.values()), len(self.tensors) - tensors)):
                axes = tuple(axis.map(self.settled) for axis in tensor.axes)
                self.tensors[tensor.name] = replace(tensor, axes=axes, domain=tensor.domain.map(self.settled))
            self.accesses[accesses:] = [
                replace(a, index=self.settled(a.index), axis=a.axis.map(self.settled), guard=self.settled(a.guard),
                        loops=tuple(loop.map(self.settled) for loop in a.loops))
                for a in self.accesses[accesses:]
            ]  # fmt: skip
            if self.has_complex:
                take_apart(self, equations, self.halves)
                self.accesses[accesses:] = [
                    replace(access, guard=real_only(access.guard, self.halves)) for access in self.accesses[accesses:]
                ]
            for binder, axis in list(islice(reversed(self.ranges.items()), len(self.ranges) - ranges)):
                self.ranges[binder] = axis.map(self.resolve)

    def as_index(self, expr: Expr) -> Expr | None:
        """`expr` as integer arithmetic, if it can only be a whole number."""
        if is_index(expr):
            return expr
        if isinstance(expr, Read):
            whole = expr.name in self.tensors and self.tensors[expr.name].domain.is_whole
            return ops.INDEX(expr) if whole else None
        if is_op(expr, ops.FLOOR, ops.SIGN, ops.POISSON):
            return ops.INDEX(expr)
        if is_op(expr, ops.SELECT) and is_op(expr.args[2], ops.UNDEFINED):
            return None if self.as_index(expr.args[1]) is None else ops.INDEX(expr)
        if is_op(expr, ops.POW):
            is_whole = self.as_index(expr.args[0]) is not None and self._is_natural(expr.args[1])
            return ops.INDEX(expr) if is_whole else None
        if not (
            expr.is_Add or expr.is_Mul or is_op(expr, ops.SELECT, ops.MAXIMUM, ops.MINIMUM, ops.ABS) or expr.is_Pow
        ):
            return None
        kept = 1 if is_op(expr, ops.SELECT) else 0
        parts = [self.as_index(argument) for argument in expr.args[kept:]]
        converted = None if None in parts else rebuild(expr, [*expr.args[:kept], *parts])
        return converted if converted is not None and is_index(converted) else None

    def _is_natural(self, expr: Expr) -> bool:
        """Is it whole and at least 0, by the ranges of its indices and the sets of what it reads?"""

        def limits(read: Expr) -> tuple[float, float]:
            lo = self.tensors[read.name].domain.lo if isinstance(read, Read) else None
            return float(lo) if lo is not None and lo.is_Number else -math.inf, math.inf

        loops = (axis.map(self.resolve) for axis in self.ranges.values())
        return (index := self.as_index(expr)) is not None and Region(loops, TRUE, limits).bounds(index)[0] >= 0


@dataclass(frozen=True)
class Frame:
    """Where a term stands: what its local names mean, and the loops and conditions around it."""

    work: Work
    stem: str
    """What temporaries made here are named after."""
    span: Span
    bindings: Mapping[Entity, Value] = field(default_factory=dict)
    loops: tuple[Axis, ...] = ()
    guard: Expr = TRUE
    calls: tuple[Entity, ...] = ()
    mapped: frozenset[Expr] = frozenset()
    """The indices along which a function is being applied to each element."""
    bound_examples: frozenset[Expr] = frozenset()
    """The example letters that an operator or a left side binds here."""
    is_repeated: bool = False
    """It lies inside a solver or an integral, and so is computed many times over."""

    def bind(self, bindings: Mapping[Entity, Value]) -> Frame:
        return replace(self, bindings={**self.bindings, **bindings})

    def within(self, *loops: Axis) -> Frame:
        """Inside more loops. What was known about one example says nothing of the next."""
        rebound = set(indices(loops))
        guard = all_of(part for part in conjuncts(self.guard) if symbols(part).isdisjoint(rebound))
        return replace(self, loops=self.loops + tuple(loop for loop in loops if not loop.is_example), guard=guard)

    def where(self, condition: Expr) -> Frame:
        return replace(self, guard=ops.AND(self.guard, condition))

    def context(self, exprs: Iterable[Expr], bound: Sequence[Axis] = ()) -> tuple[Axis, ...]:
        """The loops that these expressions vary with. A limit such as `s ≤ t` is widened when t is not among them."""
        used = set().union(*(symbols(self.work.resolve(expr)) for expr in exprs)) - set(indices(bound))
        loops = [loop.map(self.work.resolve) for loop in (*self.work.examples, *self.loops)]
        for loop in reversed(loops):
            if loop.index in used:
                used |= {a.index for a in loops if None in (slope(loop.lo, a.index), slope(loop.hi, a.index))}
        return tuple(widened(loop, [a for a in loops if a.index not in used]) for loop in loops if loop.index in used)

    def store(
        self, value: Value, op: EquationKind = Combine.ASSIGN, bound: Sequence[Axis] = (), guard: Expr = TRUE
    ) -> Value:
        """Give `value`, or its reduction over `bound`, a tensor of its own."""
        used = symbols(value.body) | symbols(guard)
        own = tuple(axis for axis in value.axes if op == Combine.ASSIGN or axis.index in used or not is_leaf(axis.size))
        own = value.axes if any(symbols(axis.size) & set(indices(value.axes)) for axis in value.axes) else own
        limits = [limit for axis in (*own, *bound) for limit in (axis.lo, axis.hi)]
        context = self.context([value.body, guard, *limits], bound)
        tensor = self.work.declare(self.stem, boxed((*context, *own)), self.span)
        at = indices(tensor.axes)
        self.emit(Equation(tensor.name, at, (*context, *own, *bound), value.body, op, guard))
        if self.work.as_index(value.body) is not None:
            self.work.tensors[tensor.name] = replace(tensor, domain=Domain(SetKind.INTEGER))
        return replace(value, body=tensor.read(), loose=False)

    def emit(self, equation: Equation) -> None:
        """Add a temporary's equation, limited by the conditions on its indices that hold here."""
        own = set(indices(equation.loops)) - set(indices(equation.bound))
        foreign = set(indices((*self.work.examples, *self.loops))) - own
        inherited = [c for c in conjuncts(self.guard) if symbols(c) & own and not symbols(c) & foreign and not reads(c)]
        guard = all_of([*inherited, equation.guard])
        self.work.equations.append(replace(equation, guard=guard, span=self.span))

    def check_access(self, index: Expr, axis: Axis, of: str, span: Span) -> None:
        self.work.accesses.append(Access(index, axis, (*self.work.examples, *self.loops), self.guard, of, span))

    def check_length(self, size: Expr, span: Span) -> None:
        self.check_access(ZERO, Axis(new_index("j"), ZERO, size), "", span)

    def named(self, value: Value) -> Value:
        """`value` as something that is cheap to repeat."""
        return value if is_leaf(value.body) or value.condition else self.store(value)

    def agree(self, a: Axis, b: Axis, span: Span) -> bool:
        """Do two axes have one size? An axis whose size is open takes the other's."""
        work = self.work
        for one, other in ((a, b), (b, a)):
            if work.is_unknown(one.hi) and not work.is_unknown(one.lo):
                work.solve(one.hi, one.lo + other.size - 1)
                return True
        gap = work.resolve(a.size - b.size)
        match [symbol for symbol in symbols(gap) if work.is_unknown(symbol)]:
            case [block] if slope(gap, block) in (1, -1):  # the 𝟎 of [𝟎; 1]
                work.solve(block, block - gap / slope(gap, block))
        return self.equal(work.resolve(a.size), work.resolve(b.size), span)

    def equal(self, a: Expr, b: Expr, span: Span) -> bool:
        sizes = self.work.sizes
        if self.work.lenient or sizes.same(a, b):
            return True
        if not sizes.coincide(a, b):
            return False
        named = [sizes.show_shape([axis_of(size)]) for size in (a, b)]
        message = f"the sizes {named[0]} and {named[1]} agree only because they happen to be equal"
        self.warn(message, span, "if they are one size, give them one name; if not, look for a missing transpose")
        return True

    def warn(self, message: str, span: Span, *hints: str) -> None:
        self.work.warnings.append(Diagnostic(Code.SHAPE_MISMATCH, message, (Label(span),), hints, Severity.WARNING))

    def kind(self, value: Value) -> str:
        """`a 100×40 matrix`."""
        shape = "×".join(self.work.sizes.show(self.work.resolve(axis.size)) for axis in value.axes)
        if value.rank == 1:
            return f"a row of {shape}" if value.row else f"a {shape}-vector"
        return "a scalar" if not value.axes else f"a {shape} {'matrix' if value.rank == 2 else 'tensor'}"

    def label(self, value: Value) -> Label:
        """`W is 100×40 (H × D), declared on line 6`."""
        shape = self.work.sizes.show_shape(axis.map(self.work.resolve) for axis in value.axes)
        text = f"{value.text} is a row of {shape}" if value.is_row else f"{value.text} is {shape or 'a scalar'}"
        if value.entity and value.entity.span and value.entity.kind != EntityKind.FORMAL:
            verb = "defined" if value.entity.kind == EntityKind.DEFINED else "declared"
            text += f", {verb} on line {value.entity.span.line}"
        return Label(value.span or self.span, text)

    def mismatch(self, message: str, first: Value, *more: Value | str) -> SpecError:
        try:
            for axis in (axis for value in (first, *more) if isinstance(value, Value) for axis in value.axes):
                self.work.settled(axis.lo)
        except SpecError as unfixed:  # an index without a range is the cause, and has no size to show
            return unfixed
        return error_at(
            Code.SHAPE_MISMATCH,
            message,
            self.label(first),
            *(self.label(m) if isinstance(m, Value) else m for m in more),
        )
