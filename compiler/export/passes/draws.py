"""Leaves random numbers to the framework: each array of draws becomes an input, and a caller may pin a random name."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import KEY, ONE, TRAINING, ZERO, Operator, Read, factors, is_op, nodes, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Builder, Domain, Equation, Program, Tensor, examples_first, indices
from eqc.compiler.ir.traversal import replace_nodes

PINNED, IS_PINNED = ".pinned", ".is_pinned"
"""What a random name has after it, as the caller's array and as the flag that there is one."""


def is_flag(condition: Expr) -> bool:
    """Is this condition settled by how the exported function is called?"""
    flag = condition.args[0] if is_op(condition, ops.EQ, ops.NE) and condition.args[1] == 0 else None
    return flag == TRAINING or (isinstance(flag, Read) and flag.name.endswith(IS_PINNED))


def with_pins(program: Program) -> Program:
    """A rule's or a function's own draws have no name outside, and so no pin."""
    builder = Builder(program, keep_equations=False)
    random = {name: t for name, t in program.tensors.items() if t.role == Role.RANDOM and "." not in name}
    for name, tensor in random.items():
        builder.tensors[name + PINNED] = replace(tensor, name=name + PINNED, role=Role.GIVEN)
        builder.tensors[name + IS_PINNED] = Tensor(name + IS_PINNED, (), Role.GIVEN)
    for equation in program.equations:
        if equation.tensor in random:
            flag, given = Read(equation.tensor + IS_PINNED), Read(equation.tensor + PINNED, *equation.at)
            equation = replace(equation, body=ops.select(ops.NE(flag, 0), given, equation.body))
        builder.equations.append(equation)
    return builder.program()


def hoist_draws(program: Program, only_normal: bool = False) -> tuple[Program, dict[str, str]]:
    """Also gives the distribution of each new input."""
    builder, known, laws = Builder(program, keep_equations=False), dict[object, str](), dict[str, str]()

    def noise(uniform: Expr, law: str, equation: Equation) -> Read:
        items, loops = _mixed(uniform.args[0]), {loop.index: loop for loop in equation.loops}
        own = examples_first(loop for loop in equation.loops if loop.index in symbols(uniform))
        slots = {index: sp.Symbol(f"slot{k}") for k, index in enumerate(x for x in items if x in loops)}
        own = examples_first(loops[index] for index in slots) if len(slots) == len(own) else own
        key = tuple(item.xreplace(slots) for item in items), tuple((axis.lo, axis.hi) for axis in own)
        if key not in known:
            tensor = builder.declare("noise", (axis.fresh() for axis in own), equation.span)
            domain = Domain(lo=ZERO, hi=ONE) if law == "uniform" else Domain()
            builder.tensors[tensor.name] = replace(tensor, role=Role.GIVEN, domain=domain)
            known[key], laws[tensor.name] = tensor.name, law
        return Read(known[key], *indices(own))

    for equation in program.equations:

        def drawn(node: Expr, equation: Equation = equation) -> Expr | None:
            if is_op(node, ops.UNIFORM):
                return node if only_normal else noise(node, "uniform", equation)
            if node.is_Mul and (pair := _box_muller(node)):
                radius, angle = pair
                uniform = next(part for part in nodes(radius) if is_op(part, ops.UNIFORM))
                return noise(uniform, "normal", equation) * replace_nodes(node / radius / angle, drawn)
            return None if KEY in symbols(node) else node

        builder.equations.append(equation.map(lambda expr: replace_nodes(expr, drawn)))
    return builder.program(), laws


def _mixed(state: Expr) -> list[Expr]:
    return [*_mixed(state.args[0]), state.args[1]] if is_op(state, ops.MIX) else []


def _box_muller(product: Expr) -> tuple[Expr, Expr] | None:
    """The two factors of a normal draw, √(−2 log u) and cos 2πv."""

    def has_inside(factor: Expr, *chain: Operator) -> bool:
        inner = [part for part in factors(factor.args[0]) if is_op(part, chain[1])] if is_op(factor, chain[0]) else []
        return bool(inner) and (len(chain) == 2 or has_inside(inner[0], *chain[1:]))

    radii = [factor for factor in factors(product) if has_inside(factor, ops.SQRT, ops.LOG, ops.UNIFORM)]
    angles = [factor for factor in factors(product) if has_inside(factor, ops.COS, ops.UNIFORM)]
    return (radii[0], angles[0]) if radii and angles else None
