"""Ends a stretch of steps at the one that leaves a stored value NaN or overflowed, before the next overwrites it.

The runtime looks at the stored values between stretches. That is enough for one that cannot recover, such as φ in
φ ← φ − αg, so plain training has no check in its code. Each other one gets an output that says whether it is broken,
and then the output `loss` is NaN, at which every back end stops. A state may hold an infinity that the spec writes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, TRUE, ZERO, Read, is_op, reads
from eqc.compiler.ir.kinds import Combine, Origin, Role
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import NOT_A_NUMBER, is_finite, select
from eqc.compiler.ir.program import Builder, Equation, Program, Tensor, indices, reachable
from eqc.compiler.ir.traversal import substitute

BROKEN = "broken."
"""With a stored name after it, the output that is positive if the step has broken that value."""
OBJECTIVE = "objective"
"""The loss as it was computed, where `loss` may be a NaN in its place."""


def with_checks(builder: Builder, outputs: Mapping[str, str], commits: Mapping[str, str]) -> dict[str, str]:
    """The outputs of a step whose equations are in `builder`."""
    program = builder.program()
    written, flags = _Written(builder, program, commits), dict[str, Expr]()
    for name, source in commits.items():
        old, new = program.tensors[name], program.tensors[source]
        may_be_infinite = old.role == Role.STATE and source in written.carriers
        if may_be_infinite or not _cannot_recover(program, old, new):
            x = new.read(*indices(old.axes))
            is_meant = ops.AND(_is_infinite(x), written.holds(x)) if may_be_infinite else ZERO
            is_sound = ops.OR(is_finite(x), ops.EQ(x, old.read()), is_meant)
            like = Equation(
                name, (), old.axes, select(is_sound, 0, 1), Combine.MAX if old.axes else Combine.ASSIGN, span=new.span
            )
            flags[BROKEN + name] = builder.define_over((), replace(like, note=Origin.CHECK))
    if not flags:
        return dict(outputs)
    written.define_shadows()
    found, loss = {key: flag.name for key, flag in flags.items()}, ZERO
    if "loss" in outputs:
        found[OBJECTIVE], loss = outputs["loss"], Read(outputs["loss"])
    body = select(ops.OR(*(ops.LT(0, flag) for flag in flags.values())), NOT_A_NUMBER, loss)
    return {"loss": builder.define_over((), Equation("loss", (), (), body, note=Origin.CHECK)).name, **found}


def _is_infinite(x: Expr) -> Expr:
    return ops.EQ(ops.ABS(x), INFINITY)


def _cannot_recover(program: Program, old: Tensor, new: Tensor) -> bool:
    """Is each old element a term or a factor of the new one? Then what is not finite stays so."""
    moved = set(program.descendants([old.name]))

    def operands(node: Expr) -> Iterable[Expr]:
        if not isinstance(node, Read):
            return node.args if node.is_Add or node.is_Mul or is_op(node, ops.SG) else ()
        formula = program.formula(node.name) if node.name in moved else None
        if not formula or formula.op != Combine.ASSIGN:
            return ()
        return [substitute(formula.body, dict(zip(formula.at, node.args, strict=True)))]

    return old.read() in reachable([new.read(*indices(old.axes))], operands)


def _passed_on(expr: Expr) -> tuple[Expr, ...]:
    """The operands whose infinity makes the value infinite."""
    if expr.is_Add or expr.is_Mul or is_op(expr, ops.MAXIMUM, ops.MINIMUM, ops.ABS, ops.SG, ops.SQRT):
        return expr.args  # type: ignore[no-any-return]
    if is_op(expr, ops.SELECT):
        return expr.args[1:]  # type: ignore[no-any-return]
    return expr.args[:1] if (expr.is_Pow or is_op(expr, ops.POW)) and not expr.args[1].is_negative else ()


class _Written:
    """Tells an infinity that comes from one that the spec writes from an overflow.

    Through a logarithm, as in log Σ exp, a matrix primitive or a loop that halts, any infinity is taken to be the
    written one that goes in.
    """

    def __init__(self, builder: Builder, program: Program, commits: Mapping[str, str]) -> None:
        self.builder, self.program = builder, program
        self.shadows: dict[str, str] = {}
        """For a tensor, the one that is positive where its infinity is a written one."""
        stored: dict[str, list[str]] = {}
        for name, source in (*program.initial.items(), *commits.items()):
            stored.setdefault(source, []).extend([name] if program.tensors[name].role != Role.PARAM else [])

        def readers(name: str) -> list[str]:
            return [*(e.tensor for e in program.readers[name] if e.note != Origin.KEPT_IN_SET), *stored.get(name, ())]

        def carried_to(name: str) -> list[str]:
            return [other for other in readers(name) if self._carries(other, name)]

        first = [e.tensor for e in program.equations if e.note != Origin.KEPT_IN_SET and _writes_infinity(e.body)]
        self.downstream = set(reachable(first, readers))
        logarithms = (e.tensor for e in program.equations if e.tensor in self.downstream and self._has_logarithm(e))
        self.carriers = set(reachable([*first, *logarithms], carried_to))
        groups = components(program.tensors, program.sources) if first else ()
        halting = (
            g for g in groups if any(is_op(e.body, ops.SETTLED) for name in g for e in program.definitions[name])
        )
        self.opaque = {name for group in halting for name in group}
        self.opaque |= {e.tensor for e in program.equations if e.op in PRIMITIVES}

    def _carries(self, reader: str, name: str) -> bool:
        values = reachable((e.body for e in self.program.definitions[reader]), _passed_on)
        return self.program.tensors[reader].is_input or any(isinstance(x, Read) and x.name == name for x in values)

    def _has_logarithm(self, equation: Equation) -> bool:
        return any(map(self._is_logarithm, reachable([equation.body], _passed_on)))

    def _is_logarithm(self, expr: Expr) -> bool:
        return is_op(expr, ops.LOG) and (
            expr.has(INFINITY) or any(read.name in self.downstream for read in reads(expr))
        )

    def holds(self, expr: Expr) -> Expr:
        """The condition that the value rests on a written infinity."""
        if expr == INFINITY:
            return TRUE
        if isinstance(expr, Read) and expr.name in self.carriers:
            tensor = self.program.tensors[expr.name]
            if tensor.is_input or tensor.name in self.opaque:
                return _is_infinite(expr)
            if tensor.name not in self.shadows:
                self.shadows[tensor.name] = self.builder.declare(tensor.name, tensor.axes).name
            return ops.LT(0, Read(self.shadows[tensor.name], *expr.args))
        if self._is_logarithm(expr):
            return _is_infinite(expr)
        if is_op(expr, ops.SELECT):
            return ops.LT(0, select(expr.args[0], *(select(self.holds(x), 1) for x in expr.args[1:])))
        if is_op(expr, ops.MAXIMUM, ops.MINIMUM):
            return ops.OR(*(ops.AND(self.holds(x), ops.EQ(x, expr)) for x in expr.args))
        return ops.OR(*map(self.holds, _passed_on(expr)))

    def define_shadows(self) -> None:
        def define(name: str) -> list[str]:
            for e in self.program.definitions[name]:
                is_chosen = ops.EQ(e.body, Read(name, *e.at)) if e.op in (Combine.MAX, Combine.MIN) else TRUE
                body, kind = (
                    select(ops.AND(self.holds(e.body), is_chosen), 1),
                    Combine.ASSIGN if e.op == Combine.ASSIGN else Combine.MAX,
                )
                self.builder.equations.append(
                    replace(e, tensor=self.shadows[name], body=body, op=kind, note=Origin.CHECK)
                )
            return list(self.shadows)

        reachable(list(self.shadows), define)


def _writes_infinity(expr: Expr) -> bool:
    return INFINITY in reachable([expr], _passed_on)
