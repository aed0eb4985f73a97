"""Gives a size a value for each example, so that sequences of unequal length give what each would give alone.

Tensors keep room for the size's own value, which is the greatest length. Wherever the size is used as a number or ends
a reduction, the example's length takes its place. What lies beyond that length is computed, but never used.
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from eqc.compiler.analysis.integer_sets import slope
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, ONE, Read, is_op, new_index, nodes, reads, symbols
from eqc.compiler.ir.kinds import MatrixOp, Role, SetKind
from eqc.compiler.ir.matrix_ops import PRIMITIVES
from eqc.compiler.ir.ops import all_of
from eqc.compiler.ir.program import Axis, Domain, Equation, Program, Tensor
from eqc.compiler.ir.sizes import Sizes
from eqc.compiler.ir.traversal import replace_nodes, replace_reads, substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at


def with_lengths(program: Program, name: str) -> tuple[Program, dict[str, SpecError]]:
    """Also gives the tensors that then have no meaning, with the reason. The lengths are the input `NAME.length`."""
    size, sizes, example = program.sizes[name].symbol, Sizes(program.sizes), Axis(new_index("i"), ONE, EXAMPLES)
    derived = {
        s.symbol: sizes.by_name(s.symbol) for s in program.sizes.values() if size in symbols(sizes.by_name(s.symbol))
    }
    program = program.with_equations(equation.substitute(derived) for equation in program.equations)
    lengths = Tensor(f"{name}.length", (example,), Role.GIVEN, domain=Domain(SetKind.INTEGER, ONE, size))
    gaining, refused = _gaining(program, size)
    tensors = {n: replace(t, axes=(example, *t.axes)) if n in gaining else t for n, t in program.tensors.items()}

    def for_each(equation: Equation) -> Equation:
        if equation.tensor in refused:
            return equation
        if equation.tensor in gaining:
            equation = replace(equation, at=(example.index, *equation.at), loops=(example, *equation.loops))
        own = [loop.index for loop in equation.loops if loop.is_example]
        if not own:
            return equation
        equation = equation.map(
            lambda x: replace_reads(x, lambda r: Read(r.name, own[0], *r.args) if r.name in gaining else r)
        )
        return _limited(
            equation,
            tensors[equation.tensor],
            len(program.definitions[equation.tensor]) > 1 or _may_fail(equation, size),
            size,
            ops.INDEX(lengths.read(own[0])),
        )

    return replace(
        program, tensors={**tensors, lengths.name: lengths}, equations=tuple(map(for_each, program.equations))
    ), refused


def _uses(equation: Equation, size: Expr, has_pieces: bool) -> bool:
    """Does the value of some element depend on the size?"""
    loops = equation.loops if has_pieces or equation.op in PRIMITIVES else equation.bound
    limits = [limit for loop in equation.loops for limit in ((loop.lo, loop.hi) if loop in loops else ())]
    return any(size in symbols(expr) for expr in (equation.body, equation.guard, *equation.at, *limits))


def _takes_matrix(equation: Equation) -> bool:
    """A sort's operand is padded, so that its length does not matter."""
    return equation.op in PRIMITIVES and equation.op != MatrixOp.ARGSORT


def _gaining(program: Program, size: Expr) -> tuple[set[str], dict[str, SpecError]]:
    """The tensors that now differ between examples, and those that cannot be computed."""
    sums = [e.tensor for e in program.equations if any(loop.is_example for loop in e.bound)]
    pooled, fixed = program.descendants(sums), program.ancestors(program.initial.values())
    gaining, refused = set[str](), dict[str, SpecError]()

    def refuse(equation: Equation, reason: str, hint: str = "") -> None:
        message = f"the sequences differ in length, so {size} has a value for each example; but {reason}"
        error = error_at(Code.UNSUPPORTED, message, equation.span, hint)
        refused.update({name: error for name in program.descendants([equation.tensor]) if name not in refused})

    while True:
        before = len(gaining)
        for equation in program.equations:
            examples = sum(loop.is_example for loop in equation.loops)
            uses = _uses(equation, size, len(program.definitions[equation.tensor]) > 1)
            if not (uses or any(read.name in gaining for read in equation.reads)) or equation.tensor in fixed:
                continue
            if examples > 1 or (is_op(equation.body, ops.REPLACED, ops.DRAWN, ops.PARTIAL) and not examples):
                refuse(equation, "here it is not clear whose is meant")
            elif _takes_matrix(equation) and any(size in symbols(loop.size) for loop in equation.loops[-2:]):
                refuse(equation, "this matrix must have one size")
            elif any(size in symbols(subscript) and not _is_shift(subscript, equation) for subscript in equation.at):
                refuse(equation, "this joins axes of that length into one")
            elif not examples and equation.tensor in pooled:
                refuse(equation, "this uses it outside the sum over the examples", "move it inside that sum")
            elif not examples:
                gaining.add(equation.tensor)
        if len(gaining) == before:
            return gaining, refused


def _may_fail(equation: Equation, size: Expr) -> bool:
    """Then it must not be computed past the end of a sequence."""
    subscripts = (subscript for read in equation.reads for subscript in read.args)
    is_gather = any(size in symbols(subscript) or reads(subscript) for subscript in subscripts)
    return is_gather or any(is_op(node, ops.UNDEFINED) for node in nodes(equation.body))


def _is_shift(subscript: Expr, equation: Equation) -> bool:
    return [slope(subscript, loop.index) for loop in equation.loops if loop.index in symbols(subscript)] in (
        [],
        [1],
        [-1],
    )


def _limited(equation: Equation, tensor: Tensor, stops: bool, size: Expr, length: Expr) -> Equation:
    def own(expr: Expr) -> Expr:
        return replace_nodes(expr, lambda node: length if node == size else None)

    conditions, loops, at, moved = [own(equation.guard)], list(equation.loops), list(equation.at), dict[Expr, Expr]()
    for position, loop in enumerate(equation.loops):
        if (loop in equation.bound or stops) and size in symbols(loop.hi):
            conditions.append(ops.LE(loop.index, own(loop.hi)))
        if size in symbols(loop.lo):  # it starts earlier in a shorter sequence
            conditions.append(ops.LE(own(loop.lo), loop.index))
            loops[position] = replace(loop, lo=substitute(loop.lo, {size: ONE}))
    for position, (subscript, axis) in enumerate(zip(equation.at, tensor.axes, strict=True)):
        if size in symbols(
            subscript
        ):  # a recurrence needs a loop along each axis, so the subscript becomes a condition
            loops.append(new := axis.fresh())
            at[position] = new.index
            if inner := [loop for loop in equation.loops if loop.index in symbols(subscript)]:
                step = subscript.coeff(inner[0].index)
                moved[inner[0].index] = step * (new.index - own(subscript) + step * inner[0].index)
                conditions += [ops.LE(own(inner[0].lo), inner[0].index), ops.LE(inner[0].index, own(inner[0].hi))]
            else:
                conditions.append(ops.EQ(new.index, own(subscript)))
    return replace(
        equation, at=tuple(at), loops=tuple(loops), body=own(equation.body), guard=all_of(conditions)
    ).substitute(moved)
