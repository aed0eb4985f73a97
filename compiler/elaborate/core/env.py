"""The environment in which a term is lowered: its local names, loops and conditions, and the way to all else."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sympy import Expr

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.elaborate.mode import Mode
from eqc.compiler.elaborate.names.scopes import Entity
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import TRAINING, TRUE, ZERO, is_leaf, new_index, reads, symbols
from eqc.compiler.ir.kinds import Combine, EquationKind, SetKind
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import Access, Axis, Domain, Equation, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Label, Span, SpecError, error_at

from . import integrality, shape_errors
from .bounding_box import boxed, widened
from .context import ElaborationContext
from .globals import Globals
from .program_builder import ProgramBuilder
from .recorder import Recorder
from .size_solver import SizeSolver
from .theory_builder import TheoryBuilder
from .value import Value


class Rules(NamedTuple):
    """The two ways into the table of constructs. A rule recurses through these, and so imports no table."""

    lower: Callable[[t.Term, Env], Value]
    apply: Callable[[t.Call, list[Value], Env], Value]
    """A function, to arguments that are lowered already."""


@dataclass(frozen=True)
class Env:
    context: ElaborationContext
    rules: Rules
    stem: str
    """What temporaries made here are named after."""
    span: Span
    """That of the statement."""
    bindings: Mapping[Entity, Value] = field(default_factory=dict)
    loops: tuple[Axis, ...] = ()
    guard: Expr = TRUE
    calls: tuple[Entity, ...] = ()
    """The functions that are being inlined, from the outermost."""
    mapped: frozenset[Expr] = frozenset()
    """The indices along which a function is being applied to each element."""
    bound_examples: frozenset[Expr] = frozenset()
    """The example letters that an operator or a left side binds here."""
    is_repeated: bool = False
    """It lies inside a solver or an integral, and so is computed many times over."""
    rule_phi: Entity | None = None
    """Inside a `rule`, its φ."""
    directions: tuple[tuple[Value, Value], ...] = ()
    """In a claim with differentials, each name that varies, and its own differential."""

    # The parts of the context.

    @property
    def mode(self) -> Mode:
        return self.context.mode

    @property
    def globals(self) -> Globals:
        return self.context.globals

    @property
    def sizes(self) -> SizeSolver:
        return self.context.sizes

    @property
    def builder(self) -> ProgramBuilder:
        return self.context.builder

    @property
    def theory(self) -> TheoryBuilder:
        return self.context.theory

    @property
    def recorder(self) -> Recorder:
        return self.context.recorder

    def attempt(self, keep: bool = True) -> AbstractContextManager[None]:
        return self.context.attempt(keep)

    # Environments inside this one.

    def bind(self, bindings: Mapping[Entity, Value]) -> Env:
        return replace(self, bindings={**self.bindings, **bindings})

    def within(self, *loops: Axis) -> Env:
        """Inside more loops. What was known about one example says nothing of the next."""
        rebound = set(indices(loops))
        guard = all_of(part for part in conjuncts(self.guard) if symbols(part).isdisjoint(rebound))
        return replace(self, loops=self.loops + tuple(loop for loop in loops if not loop.is_example), guard=guard)

    def where(self, condition: Expr) -> Env:
        return replace(self, guard=ops.AND(self.guard, condition))

    # Recursion.

    def lower(self, term: t.Term) -> Value:
        """A term that must be a number or a tensor."""
        value = self.rules.lower(term, self)
        if value.condition:
            hint = "write \\mathbb{I}[…] for 1 where it holds, and 0 elsewhere"
            raise error_at(Code.WRONG_KIND, "a condition is not a number", term.span, hint)
        return value

    def lower_condition(self, term: t.Term) -> Value:
        value = self.rules.lower(term, self)
        if value.body == TRAINING:
            return replace(value, body=ops.NE(TRAINING, 0), condition=True)
        if not value.condition:
            raise error_at(Code.WRONG_KIND, "a condition is expected here", term.span, "for example: z > 0")
        return value

    def lower_any(self, term: t.Term) -> Value:
        return self.rules.lower(term, self)

    def call_prelude(self, name: str, *arguments: Value) -> Value:
        span = next((argument.span for argument in arguments if argument.span), self.span)
        return self.rules.apply(t.Call(span, self.globals.prelude.word(name), (), ()), list(arguments), self)

    # Indices.

    @property
    def examples(self) -> tuple[Axis, ...]:
        """The axes of the example letter with no prime, with one and with two."""
        return self.sizes.examples

    def example(self, letter: Entity) -> Axis:
        return self.examples[letter.name.stem.primes]

    def as_index(self, expr: Expr) -> Expr | None:
        """`expr` as integer arithmetic, if it can only be an integer."""
        return integrality.as_index(expr, self.builder.tensors, self.sizes)

    def enclosing(self, exprs: Iterable[Expr], bound: Sequence[Axis] = ()) -> tuple[Axis, ...]:
        """The loops that these expressions vary with. A limit such as `s ≤ t` is widened when t is not among them."""
        used = set().union(*(symbols(self.sizes.resolve(expr)) for expr in exprs)) - set(indices(bound))
        loops = [loop.map(self.sizes.resolve) for loop in (*self.examples, *self.loops)]
        for loop in reversed(loops):
            if loop.index in used:
                used |= {a.index for a in loops if None in (slope(loop.lo, a.index), slope(loop.hi, a.index))}
        return tuple(widened(loop, [a for a in loops if a.index not in used]) for loop in loops if loop.index in used)

    # Writing equations.

    def store(
        self, value: Value, op: EquationKind = Combine.ASSIGN, bound: Sequence[Axis] = (), guard: Expr = TRUE
    ) -> Value:
        """Give `value`, or its reduction over `bound`, a tensor of its own."""
        used = symbols(value.body) | symbols(guard)
        own = tuple(axis for axis in value.axes if op == Combine.ASSIGN or axis.index in used or not is_leaf(axis.size))
        own = value.axes if any(symbols(axis.size) & set(indices(value.axes)) for axis in value.axes) else own
        limits = [limit for axis in (*own, *bound) for limit in (axis.lo, axis.hi)]
        enclosing = self.enclosing([value.body, guard, *limits], bound)
        tensor = self.builder.declare(self.stem, boxed((*enclosing, *own)), self.span)
        self.emit(Equation(tensor.name, indices(tensor.axes), (*enclosing, *own, *bound), value.body, op, guard))
        if self.as_index(value.body) is not None:
            self.builder.tensors[tensor.name] = replace(tensor, domain=Domain(SetKind.INTEGER))
        return replace(value, body=tensor.read(), loose=False)

    def named(self, value: Value) -> Value:
        """`value` as something that is cheap to repeat."""
        return value if is_leaf(value.body) or value.condition else self.store(value)

    def emit(self, equation: Equation) -> None:
        """Add a temporary's equation, limited by the conditions on its indices that hold here."""
        own = set(indices(equation.loops)) - set(indices(equation.bound))
        foreign = set(indices((*self.examples, *self.loops))) - own
        inherited = [c for c in conjuncts(self.guard) if symbols(c) & own and not symbols(c) & foreign and not reads(c)]
        self.builder.equations.append(replace(equation, guard=all_of([*inherited, equation.guard]), span=self.span))

    def check_access(self, index: Expr, axis: Axis, of: str, span: Span) -> None:
        """Leave it to the bounds check, which runs once sizes have values."""
        self.builder.accesses.append(Access(index, axis, (*self.examples, *self.loops), self.guard, of, span))

    def check_length(self, size: Expr, span: Span) -> None:
        self.check_access(ZERO, Axis(new_index("j"), ZERO, size), "", span)

    # Checking shapes.

    def agree(self, a: Axis, b: Axis, span: Span) -> bool:
        """Do two axes have one size? An axis whose size is open takes the other's."""
        return self.sizes.unify(a, b) or self.equal(self.sizes.resolve(a.size), self.sizes.resolve(b.size), span)

    def equal(self, a: Expr, b: Expr, span: Span) -> bool:
        if self.sizes.is_lenient or self.sizes.same(a, b) or self.sizes.identify(a, b):
            return True
        if not self.sizes.coincide(a, b):
            return False
        if not (self.sizes.by_name(a).is_Number or self.sizes.by_name(b).is_Number):  # a number has no name to share
            self.builder.warnings.append(shape_errors.coincidence(a, b, self.sizes, span))
        return True

    def describe(self, value: Value) -> str:
        return shape_errors.describe(value, self.sizes)

    def label(self, value: Value) -> Label:
        return shape_errors.label(value, self.sizes, self.span)

    def mismatch(self, message: str, first: Value, *more: Value | str) -> SpecError:
        return shape_errors.mismatch(message, (first, *more), self.sizes, self.span)
