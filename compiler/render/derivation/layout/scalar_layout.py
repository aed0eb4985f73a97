"""The trees of numbers, conditions and functions. matrix_notation.py does the sums and products between them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Protocol

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import EXAMPLES, INFINITY, PI, TRAINING, Op, Read, is_op, reads, symbols
from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.ir.program import Axis, indices
from eqc.compiler.render.derivation.formulas import notation
from eqc.compiler.render.derivation.formulas.binders import Known, is_on_indices
from eqc.compiler.render.derivation.formulas.simplify import negated

from . import layout_tree
from .layout_tree import Fence, Node
from .names import Spelling
from .subscripts import Leaves, Shape, subscripts

_RELATIONS = {ops.LT: ("<", ">"), ops.LE: ("≤", "≥"), ops.EQ: ("=", "="), ops.NE: ("≠", "≠")}
_WORDS = {ops.MAXIMUM: "max", ops.MINIMUM: "min"}
_HALF = layout_tree.Sign("1/2")


class Lifter(Protocol):
    """How the parts of an expression are lifted in turn. matrix_notation.py has the one that does it."""

    spelling: Spelling
    leaves: Leaves

    def __call__(self, expr: Expr, shape: Shape, known: Known) -> Node | None: ...

    def scalar(self, expr: Expr, known: Known) -> Node: ...

    def operand(self, expr: Expr, shape: Shape, known: Known) -> Node | None: ...

    def sized(self, expr: Expr, shape: Shape, known: Known) -> Node | None: ...

    def big(
        self, operator: str, axes: Sequence[Axis], tests: Sequence[Expr], node: Node | None, body: Expr, known: Known
    ) -> Node | None: ...


def number(value: Expr) -> tuple[Node, Node]:
    """A positive number as a numerator and a denominator. One that a user would write as a decimal is one."""
    if value.q % 5 or 10**30 % value.q or len(str(value.p)) > 20:
        return layout_tree.Sign(str(value.p)), layout_tree.Sign(str(value.q))
    decimal = Decimal(f"{value.p * 10**30 // value.q}E-30")
    text = f"{decimal:f}".rstrip("0")
    if (zeros := len(text) - 2) > 3 and text == f"0.{1:0{zeros}}":
        return layout_tree.Power(
            layout_tree.Sign("10"), layout_tree.negated(layout_tree.Sign(str(zeros)))
        ), layout_tree.UNIT
    return layout_tree.Sign(text), layout_tree.UNIT


def lift(lifter: Lifter, expr: Expr, shape: Shape, known: Known) -> Node | None:
    spelling, lifted = lifter.spelling, [axis.index for axis in shape if axis]
    if expr.is_Symbol:
        return None if lifted else _symbol(lifter, expr, known)
    match expr.operator, expr.args:
        case ops.INDEX, (inner,):
            return lifter(inner, shape, known)
        case ops.ITEM, (sizes, position):
            return None if lifted else spelling.name(lifter.leaves.entity(sizes.name), [lifter.scalar(position, known)])
        case ops.DIV, (a, b):
            return lifter(Op(ops.FLOOR, a / b), shape, known)
        case ops.SELECT, _:
            return _cases(lifter, expr, shape, known)
        case notation.PAD, (read,):
            return _padded(lifter, read, shape, known)
        case notation.CALL | notation.BUILTIN, _:
            return _call(lifter, expr, shape, known)
        case ops.POLYGAMMA, (order, x):
            word, argument = spelling.needed("lgamma"), lifter(x, shape, known)
            return argument and layout_tree.Call(
                replace(word, stem=replace(word.stem, primes=int(order) + 1)), (argument,)
            )
    operands = [lifter.operand(argument, shape, known) for argument in expr.args]
    if not all(operands):
        return None
    first, *rest = filter(None, operands)
    matrix = all(shape)
    match expr.operator, first:
        case ops.POW, _:
            return layout_tree.Power(first, rest[0], matrix)
        case ops.MOD, _:
            return layout_tree.Chain((first, *rest), ("mod",))
        case ops.SQRT, layout_tree.Power(
            base=layout_tree.Fenced(kind=Fence.NORM | Fence.FROBENIUS_NORM) as norm, exponent=layout_tree.Sign(text="2")
        ):
            return norm
        case ops.SQRT, _:
            return layout_tree.Power(first, _HALF, True) if matrix else layout_tree.Fenced(Fence.ROOT, first)
        case ops.FLOOR, _:
            return layout_tree.Fenced(Fence.FLOOR, first)
        case ops.ABS, _ if not matrix:
            return layout_tree.Fenced(Fence.ABS, first)
    return layout_tree.Call(spelling.needed(_WORDS.get(expr.operator, expr.operator.name)), (first, *rest))


def _symbol(lifter: Lifter, symbol: Expr, known: Known) -> Node:
    spelling = lifter.spelling
    if symbol == INFINITY:
        return layout_tree.Sign("∞", r"\infty")
    if symbol == PI:
        return spelling.word("pi") or layout_tree.Call(spelling.needed("arccos"), (layout_tree.MINUS_ONE,))
    if symbol == TRAINING:
        return spelling.needed("training")
    if symbol == EXAMPLES:
        return spelling.name(next(entity for entity in spelling.visible if entity.kind == EntityKind.COUNT))
    return layout_tree.Index(symbol) if symbol.is_Dummy else spelling.name(lifter.leaves.entity(symbol.name))


def conditions(lifter: Lifter, tests: Iterable[Expr], shape: Shape, known: Known) -> list[Node] | None:
    """Those on indices come first, since they shield the rest. Two bounds on one thing make a chain."""
    nodes: list[Node] = []
    waiting = sorted(tests, key=lambda test: bool(reads(test)))
    while waiting:
        test = waiting.pop(0)
        pairs = [
            pair
            for x in waiting
            for pair in ((test, x), (x, test))
            if is_op(x, ops.LE, ops.LT) and is_op(test, ops.LE, ops.LT)
        ]
        pair = next(((a, b) for a, b in pairs if a.args[1] == b.args[0] and not a.args[1].is_Number), None)
        if pair:
            waiting.remove(pair[pair[0] == test])
            node = _chain(
                lifter, [*pair[0].args, pair[1].args[1]], [_RELATIONS[x.operator][0] for x in pair], shape, known
            )
        else:
            node = _condition(lifter, test, shape, known)
        if node is None:
            return None
        nodes.append(node)
    return nodes


def _chain(lifter: Lifter, sides: Sequence[Expr], signs: Sequence[str], shape: Shape, known: Known) -> Node | None:
    nodes = [lifter.operand(side, shape, known) for side in sides]
    return layout_tree.Chain(tuple(filter(None, nodes)), tuple(signs)) if all(nodes) else None


def _condition(lifter: Lifter, test: Expr, shape: Shape, known: Known) -> Node | None:
    if is_op(test, ops.NOT):
        inner = test.args[0]
        return _condition(
            lifter,
            (ops.OR if inner.operator == ops.AND else ops.AND)(*map(negated, inner.args))
            if is_op(inner, ops.AND, ops.OR)
            else negated(inner),
            shape,
            known,
        )
    if is_op(test, ops.AND, ops.OR):
        groups = [test.args] if test.operator == ops.AND else [[part] for part in test.args]
        found = [conditions(lifter, group, shape, known) for group in groups]
        parts = [node for nodes in found for node in nodes or ()]
        signs = ("∧" if test.operator == ops.AND else "∨",) * (len(parts) - 1)
        return None if None in found else layout_tree.Chain(tuple(parts), signs) if signs else parts[0]
    if test == ops.NE(TRAINING, 0):
        return lifter.spelling.needed("training")
    flipped = bool(
        test.args[0].is_Number or (not any(x.is_Dummy for x in symbols(test.args[0])) and not reads(test.args[0]))
    )
    return _chain(lifter, test.args[:: -1 if flipped else 1], [_RELATIONS[test.operator][flipped]], shape, known)


def indicator(lifter: Lifter, test: Expr, shape: Shape, known: Known) -> Node | None:
    classes = shape[1] if all(shape) else shape[0]
    if classes and is_op(test, ops.EQ) and classes.index in test.args and (word := lifter.spelling.word("onehot")):
        label = test.args[1 - test.args.index(classes.index)]
        read = label.args[0] if is_op(label, ops.INDEX) else label
        declared = isinstance(read, Read) and read.name in lifter.spelling.entities and not read.has(classes.index)
        if declared and (values := known.world.values(read)) and known.same_range(values, classes):
            labels = lifter.leaves.read(read, (shape[0] if all(shape) else None, None), known, lifter.scalar)
            return labels and layout_tree.Call(word, (labels,))
    node = _condition(lifter, test, shape, known)
    return node and layout_tree.Call(lifter.spelling.needed("I", "blackboard"), (node,))


def _cases(lifter: Lifter, expr: Expr, shape: Shape, known: Known) -> Node | None:
    test, then, otherwise = expr.args
    if test == ops.EQ(TRAINING, 0) or (is_op(test, ops.LE, ops.NOT) and not is_on_indices(test) and otherwise != 0):
        test, then, otherwise = negated(test), otherwise, then
    condition = _condition(lifter, test, shape, known)
    first, last = (lifter.operand(x, shape, known.where(c)) for x, c in ((then, test), (otherwise, negated(test))))
    if not (condition and first and last):
        return None
    if isinstance(last, layout_tree.Cases):
        return layout_tree.Cases((first, *last.values), (condition, *last.conditions))
    return layout_tree.Cases((first, last), (condition,))


def _padded(lifter: Lifter, read: Read, shape: Shape, known: Known) -> Node | None:
    """pad[x_k]_{c, j}: the indices before the first that can leave its range may stand inside."""
    ranges, axes = known.world.axes_at(read), [axis for axis in shape if axis]
    unsure = [
        k
        for k, a in enumerate(ranges)
        if not (a.is_example or known.holds(ops.AND(ops.LE(a.lo, a.index), ops.LE(a.index, a.hi))))
    ]
    leading = next(k for k in range(len(ranges) + 1) if k not in lifter.leaves.members[read.name] or k in unsure)
    whole = [axis.fresh() for axis in known.world.tensors[read.name].axes[leading:]]
    whole = known.world.axes_at(Read(read.name, *read.args[:leading], *indices(whole)))[leading:]
    if any(symbols(a.size) & set(indices(whole)) for a in whole) or any(
        axis.index in symbols(ranges[k].index) for k in (*unsure, *range(leading)) for axis in axes
    ):
        return None
    inner = lifter.leaves.whole(
        Read(read.name, *read.args[:leading], *indices(whole)), whole, known.over(whole), lifter.scalar
    )
    items = subscripts(ranges[leading:], axes, known, lifter.scalar)
    if inner is None or items is None or (shape[0] is None and shape[1]):
        return None
    return layout_tree.Element(layout_tree.Call(lifter.spelling.needed("pad"), (inner,)), tuple(items))


def argument(lifter: Lifter, expr: Expr, known: Known) -> Node | None:
    """An `array` as a whole."""
    axes, body, _, inner = known.open(expr)
    if len(axes) <= 2 and (node := lifter.sized(body, (axes[0], axes[1] if axes[1:] else None), inner)):
        return node
    return lifter.leaves.whole(body, axes, inner, lifter.scalar) if isinstance(body, Read) else None


def joined_array(lifter: Lifter, expr: Expr, rank: int, known: Known) -> Node | None:
    """An array with its leading axes made one, so that `rank` are left."""
    axes, body, _, inner = known.open(expr)
    if rank == 1 and (word := lifter.spelling.word("flatten")) and (whole := argument(lifter, expr, known)):
        return layout_tree.Call(word, (whole,))
    outer, own = axes[:-rank], axes[-rank:]
    node = lifter.sized(body, (own[0], own[1] if own[1:] else None), inner) if rank <= 2 else None
    node = node or (lifter.leaves.whole(body, own, inner, lifter.scalar) if isinstance(body, Read) else None)
    for axis in reversed(outer):
        node = lifter.big("concat", [axis], (), node, body, inner)
    return node


def _call(lifter: Lifter, expr: Expr, shape: Shape, known: Known) -> Node | None:
    function, items, ranges, *given = expr.args
    axes, spelling = [axis for axis in shape if axis], lifter.spelling
    entity = spelling.function(function.name) if expr.operator == notation.CALL else None
    each = (
        entity and spelling.is_mapped(entity) and not ranges.args and not any(is_op(x, notation.ARRAY) for x in given)
    )
    if any(axis.index in symbols(sp.Tuple(items, *(() if each else given))) for axis in axes):
        return None
    if function.name == "concat" and not entity:
        arguments = [joined_array(lifter, given[0], len(ranges.args), known)]
    else:
        arguments = [
            argument(lifter, x, known) if is_op(x, notation.ARRAY) else lifter.operand(x, shape, known) for x in given
        ]
    picked = [] if each else subscripts([Axis(*limits) for limits in ranges], axes, known, lifter.scalar)
    if picked is None or not all(arguments) or (not each and shape[0] is None and shape[1]):
        return None
    if entity:
        own = [lifter.scalar(item, known) for item in items]
        if (
            entity.span
            and entity.span.source is not spelling.source
            and layout_tree.SKIP not in picked
            and not any(isinstance(x, layout_tree.Chain) for x in picked)
        ):
            own, picked = own + picked, []
        name = spelling.name(entity, own)
        node: Node = layout_tree.Call(
            replace(name, stem=replace(name.stem, primes=name.stem.primes + len(function.args))),
            tuple(filter(None, arguments)),
        )
    else:
        node = _primitive(lifter, function.name, next(filter(None, arguments)))
    return layout_tree.Element(node, tuple(picked)) if picked else node


def _primitive(lifter: Lifter, name: str, matrix: Node) -> Node:
    match name:
        case "concat":
            return matrix
        case MatrixOp.INVERSE | MatrixOp.ROOT:
            return layout_tree.Power(matrix, layout_tree.MINUS_ONE if name == MatrixOp.INVERSE else _HALF)
        case MatrixOp.PINV_T:
            return layout_tree.transposed(layout_tree.Power(matrix, layout_tree.Sign("†", r"\dagger")))
        case MatrixOp.SPECTRAL_NORM:
            return layout_tree.Fenced(Fence.SPECTRAL_NORM, matrix)
    return layout_tree.Call(lifter.spelling.needed(name), (matrix,))
