"""A Program as ordinary SymPy equations, with `Indexed`, `Sum` and `Piecewise`, for people to read and work with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.driver import entry_points, pipeline
from eqc.compiler.driver.bind_sizes import bind_sizes
from eqc.compiler.driver.pass_manager import LoweringTarget
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, PI, TRUE, Op, Read
from eqc.compiler.ir.kinds import Combine, EquationKind, Role
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of, select
from eqc.compiler.ir.program import IDENTITY, Equation, Program, Tensor, indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, DiagnosticSink, SpecError

_COMBINED: dict[EquationKind, Callable[..., Expr]] = {Combine.PROD: sp.Mul, Combine.MAX: sp.Max, Combine.MIN: sp.Min}


def forward_and_backward(program: Program, found: Mapping[str, int], losses: Sequence[str]) -> list[sp.Eq]:
    """The user's definitions, then the gradient of each loss by each parameter, named `dL/dW`."""
    fixed = bind_sizes(program, found, DiagnosticSink())
    if unknown := [name for name, size in fixed.sizes.items() if size.value == size.symbol]:
        raise SpecError(
            Diagnostic(
                Code.UNKNOWN_SIZE, f"the size {unknown[0]} has no value yet; give data whose shape shows it, or set it"
            )
        )
    defined = [name for name, tensor in fixed.tensors.items() if tensor.role == Role.DEFINED]
    params = [name for name, tensor in fixed.tensors.items() if tensor.role == Role.PARAM]
    entry = pipeline.lower(entry_points.overview(fixed, defined, losses, params), LoweringTarget.READING)
    lowered, shown = entry.program, {tensor: name for name, tensor in entry.outputs.items()}
    names = {name: shown.get(name, name) for name in lowered.tensors}
    return [
        equation
        for group in components(lowered.tensors, lowered.sources)
        for name in group
        for equation in _equations(lowered.tensors[name], lowered.definitions[name], names)
    ]


def _equations(tensor: Tensor, own: list[Equation], names: Mapping[str, str]) -> list[sp.Eq]:
    if tensor.is_input:
        return []
    if own and own[0].op == Combine.ASSIGN:
        pairs = [(Read(e.tensor, *e.at), select(e.guard, e.body), e) for e in own]
        return [
            sp.Eq(*(_convert(x, _letters(e), names) for x in (left, right)), evaluate=False) for left, right, e in pairs
        ]
    terms, letters = [], {axis.index: sp.Symbol(f"k_{k}", integer=True) for k, axis in enumerate(tensor.axes)}
    for equation in own:
        if equation.covers(tensor):
            equation = equation.substitute(dict(zip(equation.at, indices(tensor.axes), strict=True)))
        else:
            equation = _renamed(equation)
            lands = all_of(
                ops.EQ(subscript, axis.index) for subscript, axis in zip(equation.at, tensor.axes, strict=True)
            )
            equation = replace(equation, guard=ops.AND(equation.guard, lands))
        terms.append(_reduction(equation, {**_letters(equation), **letters}, names))
    combine = _COMBINED.get(own[0].op, sp.Add) if own else sp.Add
    return [sp.Eq(_convert(tensor.read(), letters, names), combine(*terms), evaluate=False)]


def _renamed(equation: Equation) -> Equation:
    fresh = {loop.index: loop.fresh() for loop in equation.loops}
    return replace(
        equation.map(lambda x: substitute(x, {k: v.index for k, v in fresh.items()})), loops=tuple(fresh.values())
    )


def _reduction(equation: Equation, letters: Mapping[Expr, Expr], names: Mapping[str, str]) -> Expr:
    identity = IDENTITY.get(equation.op, 0)
    body = _convert(
        equation.body if equation.guard == TRUE else select(equation.guard, equation.body, identity), letters, names
    )
    limits = [sp.Tuple(*(_convert(x, letters, names) for x in (a.index, a.lo, a.hi))) for a in equation.loops]
    if equation.op in (Combine.SUM, Combine.PROD):
        return (sp.Sum if equation.op == Combine.SUM else sp.Product)(body, *limits) if limits else body
    return sp.Function(equation.op.value if equation.op in PRIMITIVES else f"{equation.op}_over")(body, *limits)


def _letters(equation: Equation) -> dict[Expr, Expr]:
    taken: list[str] = []
    for loop in equation.loops:
        taken.append(next(name for k in range(99) if (name := loop.index.name + "'" * k) not in taken))
    return {loop.index: sp.Symbol(name, integer=True) for loop, name in zip(equation.loops, taken, strict=True)}


def _convert(expr: Expr, letters: Mapping[Expr, Expr], names: Mapping[str, str]) -> Expr:
    if expr.is_Symbol:
        return {INFINITY: sp.oo, PI: sp.pi, **letters}.get(expr, sp.Symbol(expr.name, integer=True))
    args = [_convert(argument, letters, names) for argument in expr.args]
    if isinstance(expr, Read):
        symbol = sp.Symbol(names[expr.name], real=True)
        return sp.Indexed(sp.IndexedBase(symbol), *args) if args else symbol
    if isinstance(expr, Op):
        return (expr.operator.sympy or sp.Function(expr.operator.name))(*args)
    return expr.func(*args) if args else expr
