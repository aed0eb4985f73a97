"""Replaces the requests by which an integral, a `fix` or an `argmin` checks itself with the equations of forward.py.

An integral asks for its integrand's `tangent`, so that its panels resolve a derivative as well as the value. The
request learns the variables of the derivatives that pass through the integral. If there are none, it goes, with all
that is made of it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import FALSE, TRUE, ZERO, Read, Tag, is_op, nodes, reads
from eqc.compiler.ir.program import Builder, Equation, Program, reachable
from eqc.compiler.ir.traversal import replace_nodes, transform

from .activity import Path, path
from .forward import Absorbed, Saturation, Tangent, TangentBound
from .partials import varying
from .reverse import requests, tangents

_FOR_INTEGRALS = (ops.TANGENT, ops.TANGENT_BOUND, ops.EARLIER_TANGENTS)


def answer_solvers(program: Program) -> Program:
    builder, answers = Builder(program), dict[Equation, Equation]()
    for equation in program.equations:
        if is_op(equation.body, ops.ABSORBED, ops.SATURATION):
            value, variable = equation.body.args
            kind = Absorbed if equation.body.operator is ops.ABSORBED else Saturation
            twin = kind(program, value, [read.name for read in reads(variable)]).write(builder)
            answers[equation] = replace(equation, body=twin)
    return builder.program().with_equations(answers.get(e, e) for e in builder.equations) if answers else program


def aim_tangents(program: Program, has_checks: bool) -> Program:
    """Gives each tangent its variables. Under a second derivative, its own tangent is added to it."""
    asking = [equation for equation in program.equations if is_op(equation.body, *_FOR_INTEGRALS)]
    if not asking:
        return program
    paths = {request: path(program, request) for request in requests(program) if has_checks}
    aimed, unused = dict[Equation, Equation](), set[str]()
    for equation in asking:
        made = reachable(
            [equation.tensor], lambda name: (e.tensor for e in program.readers[name] if name in varying(e.body))
        )
        integral = {reader for name in made for reader in program.readers[name]}
        passing = {request: found for request, found in paths.items() if not integral.isdisjoint(found.reads)}
        if passing:
            aimed[equation] = replace(equation, body=_of_every_order(equation.body, passing))
        else:
            unused.update(made)

    def rule(node: Expr) -> Expr:
        if is_op(node, ops.HAS_TANGENTS):
            return TRUE if aimed else FALSE
        return ZERO if isinstance(node, Read) and node.name in unused else node

    kept = (aimed.get(equation, equation) for equation in program.equations if equation.tensor not in unused)
    return program.with_equations(equation.map(lambda expr: transform(expr, rule)) for equation in kept)


def _of_every_order(request: Expr, passing: Mapping[Equation, Path]) -> Expr:
    operator = ops.TANGENT_BOUND if is_op(request, ops.TANGENT_BOUND) else ops.TANGENT
    terms, inner, outer = [], request.args[0], list(passing)
    while outer:
        variables = [Tag(name) for name in dict.fromkeys(derivative.body.args[1].name for derivative in outer)]
        terms.append(operator(inner, *variables))
        inner = ops.TANGENT(inner, *variables)
        further = [a for a in outer if any(b != a and b in passing[a].reads for b in outer)]
        outer = further if len(further) < len(outer) else []
    return sp.Add(*(terms[:-1] if is_op(request, ops.EARLIER_TANGENTS) else terms))


def answer_tangents(program: Program) -> Program:
    """Those that pass through no derivative which is still to be taken. It comes after stabilising, as they do."""
    while answered := _with_one_answered(program):
        program = answered
    return program


def _with_one_answered(program: Program) -> Program | None:
    waiting = {request.tensor for request in requests(program)}
    for node in tangents(program):
        value, *variables = node.args
        forward = (Tangent if node.operator is ops.TANGENT else TangentBound)(
            program, value, [variable.name for variable in variables]
        )
        is_nested = any(is_op(part, ops.TANGENT) for part in nodes(value)) or _reads_tangent(program, value)
        if not is_nested and all(forward.is_start(name) for name in forward.between if name in waiting):
            builder = Builder(program)
            answers = {node: forward.write(builder)}
            return builder.program().with_equations(_answered(equation, answers) for equation in builder.equations)
    return None


def _reads_tangent(program: Program, value: Expr) -> bool:
    """Common subexpressions may have named the inner one of two."""
    bodies = (equation.body for read in reads(value) for equation in program.definitions[read.name])
    return any(is_op(body, ops.TANGENT) for body in bodies)


def _answered(equation: Equation, answers: Mapping[Expr, Expr]) -> Equation:
    return equation.map(lambda expr: replace_nodes(expr, answers.get))
