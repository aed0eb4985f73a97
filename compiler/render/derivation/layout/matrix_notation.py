"""Lifts a formula for one element to matrix notation, wherever there is one.

Each way to write a formula is tried, and the lightest tree wins. A scalar can always be written, with explicit sums.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import sympy as sp
from sympy import Expr

from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, Op, Read, factors, is_op, nodes, reads, symbols
from eqc.compiler.ir.ops import all_of, conjuncts
from eqc.compiler.ir.program import Axis, examples_first
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.render.derivation.formulas import notation
from eqc.compiler.render.derivation.formulas.binders import Known, bind, is_on_indices, joined, split, when
from eqc.compiler.render.derivation.formulas.padding import is_singular, padded
from eqc.compiler.render.derivation.formulas.powers import primitive
from eqc.compiler.render.derivation.formulas.range_splitting import cut, on
from eqc.compiler.render.derivation.formulas.simplify import Simplifier, negated

from . import kronecker_notation, layout_tree, scalar_layout
from .layout_tree import Fence, Node, ProductKind
from .subscripts import Leaves, Shape, along

SCALAR: Shape = (None, None)


def lightest(forms: Iterable[Node | None]) -> Node | None:
    return min(filter(None, forms), key=layout_tree.weight, default=None)


def times(forms: Iterable[Node | None], kind: ProductKind = ProductKind.MATRIX) -> Node | None:
    """A product with its sign in front, or None if a factor has no form."""
    forms = list(forms)
    pairs = [layout_tree.signed(node) for node in forms if node]
    if len(pairs) < len(forms):
        return None
    parts = [node for _, node in pairs if node != layout_tree.UNIT] or [layout_tree.UNIT]
    return layout_tree.negated(layout_tree.product(parts, kind), sum(minus for minus, _ in pairs) % 2 == 1)


class MatrixLifter:
    def __init__(self, leaves: Leaves, simplify: Simplifier, adjoints: Iterable[str]) -> None:
        self.leaves, self.spelling, self.simplify, self.adjoints = leaves, leaves.spelling, simplify, set(adjoints)
        self._done: dict[tuple[Expr, Shape, Known], Node | None] = {}

    def scalar(self, expr: Expr, known: Known) -> Node:
        node = self(expr, SCALAR, known)
        assert node is not None, expr
        return node

    def __call__(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        """The tensor of this shape whose elements are `expr`."""
        if (expr, shape, known) not in self._done:
            self._done[expr, shape, known] = self._lifted(expr, shape, known)
        return self._done[expr, shape, known]

    def operand(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        """The same, but a scalar stays one, for the language broadcasts it."""
        return self(expr, shape if any(along(expr, axis) for axis in shape) else SCALAR, known)

    def _lifted(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        rows, columns = shape
        own = (rows if along(expr, rows) else None, columns if along(expr, columns) else None)
        if expr == 0 and shape != SCALAR:
            return layout_tree.ZEROS if rows else layout_tree.transposed(layout_tree.ZEROS)
        if own != shape:
            left = [layout_tree.ONES] if rows != own[0] else []
            right = [layout_tree.transposed(layout_tree.ONES)] if columns != own[1] else []
            inner = self(expr, own, known)
            return times([inner, *left, *right] if own == SCALAR else [*left, inner, *right])
        direct = self._direct(expr, shape, known)
        if shape == SCALAR or (direct and is_op(expr, notation.SUM) and rows and columns):
            return direct
        minus, flipped = layout_tree.signed(self._direct(expr, (columns, rows), known) or layout_tree.SKIP)
        turned = None if flipped == layout_tree.SKIP else layout_tree.negated(layout_tree.transposed(flipped), minus)
        forms = [turned, direct] if isinstance(expr, Op) and not is_op(expr, notation.SUM) else [direct, turned]
        return lightest([*forms, self._stack(expr, shape, known)])

    def _direct(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        if (expr.is_Mul or isinstance(expr, Read)) and (node := kronecker_notation.lift(self, expr, shape, known)):
            return node
        if isinstance(expr, Read):
            return self.leaves.read(expr, shape, known, self.scalar) or self._diagonal_of(expr, shape, known)
        if expr.is_Add:
            return self._sum(expr, shape, known)
        if expr.is_Mul or expr.is_Pow or expr.is_Number or is_op(expr, notation.WHEN):
            return self._guarded(expr, shape, known)
        if is_op(expr, *notation.BINDERS):
            return self._reduction(expr, shape, known)
        return scalar_layout.lift(self, expr, shape, known)

    def _diagonal_of(self, read: Read, shape: Shape, known: Known) -> Node | None:
        rows, word = shape[0], self.spelling.word("diag")
        if rows and word and not shape[1] and read.args[-2:] == (rows.index, rows.index):
            columns = rows.fresh()
            matrix = self(Read(read.name, *read.args[:-1], columns.index), (rows, columns), known.over([columns]))
            return layout_tree.Call(word, (matrix,)) if matrix else None
        return None

    def _stack(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        """Blocks, one above the other."""
        stretches, blocks = cut(expr, shape[0], known) if shape[0] else [], []
        for stretch in stretches if stretches[1:] else ():
            body, part = on(expr, stretch, known, self.simplify), (None if stretch.size == 1 else stretch, shape[1])
            blocks.append(self.sized(body, part, known.over([stretch])))
        return layout_tree.Stack(tuple(filter(None, blocks))) if blocks and all(blocks) else None

    def sized(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        """For a position where nothing around it gives the size of 𝟏, 𝟎 or 𝐈."""
        node, axes = self(expr, shape, known), [axis for axis in shape if axis]
        results = (x.args[2] for x in nodes(expr) if is_op(x, notation.CALL, notation.BUILTIN))
        sizing = sp.Tuple(*reads(expr), *results) if node and layout_tree.IDENTITY in layout_tree.walk(node) else expr
        if node is None or all(along(sizing, axis) for axis in axes):
            return node
        if (
            len(axes) > 1
            or not (axes[0].size.is_Atom and node == self(expr, (axes[0], None), known))
            or along(expr, axes[0])
        ):
            return None
        base = layout_tree.ZEROS if expr == 0 else layout_tree.ONES
        vector = layout_tree.Name(base.stem, True, (self.scalar(axes[0].size, known),))
        return vector if expr == 0 else times([self.scalar(expr, known), vector])

    def _order(self, expr: Expr) -> tuple[object, ...]:
        """Masks and names come first, then brackets, then the incoming gradient."""
        base = expr.as_base_exp()[0]
        backward = any(read.name in self.adjoints for read in reads(expr))
        return (
            is_op(base, *notation.BINDERS),
            backward,
            bool(symbols(base)),
            base.is_Add,
            not is_op(base, notation.WHEN),
            self.simplify.cost(base),
            [read.name for read in reads(base)],
        )

    def _sum(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        content, rest = primitive(expr)
        if abs(content) != 1:
            return times([self.scalar(content, known), self(rest, shape, known)])
        terms = expr.args
        for test in (test for term in terms for test in split(term)[0]):
            sides = [[x for x in terms if side in split(x)[0]] for side in (test, negated(test))]
            if all(sides):
                branches = (
                    sp.Add(*(x / when(c) for x in side)) for side, c in zip(sides, (test, negated(test)), strict=True)
                )
                both = Op(ops.SELECT, test, *branches)
                rest = expr - sp.Add(*sides[0], *sides[1])
                return self(both + rest, shape, known)
        pairs = [(term.is_Number, node) for term in terms if (node := self.operand(term, shape, known))]
        pairs.sort(
            key=lambda pair: (
                pair[0],
                any(isinstance(x, layout_tree.Big) for x in layout_tree.walk(pair[1])),
                layout_tree.weight(layout_tree.signed(pair[1])[1]),
            )
        )
        return layout_tree.total([node for _, node in pairs]) if len(pairs) == len(terms) else None

    def _guarded(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        """A condition is a factor, unless the rest needs it in order to be defined."""
        if self.spelling.word("pad") and (other := padded(expr, known)) != expr:
            return self(other, shape, known) or self._product_or_cases(expr, shape, known)
        return self._product_or_cases(expr, shape, known)

    def _product_or_cases(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        conditions, rest = split(expr)
        needed = [
            c for c in conditions
            if known.needs(expr / when(c), [c]) or (not is_op(c, ops.EQ) and reads(c) and is_singular(sp.Mul(*rest), c))
        ]  # fmt: skip
        if needed:
            others = joined((c for c in conditions if c not in needed), rest)
            return self(Op(ops.SELECT, all_of(needed), others, sp.S.Zero), shape, known)
        return self._product(expr, shape, known)

    def _product(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        rows, columns = shape
        groups = sp.sift(factors(expr), lambda factor: (along(factor, rows), along(factor, columns)))
        scale = self._elements(groups[False, False], SCALAR, known)
        if not any(shape):
            return scale
        if not (rows and columns):
            return _scaled(scale, self._elements(groups[bool(rows), bool(columns)], shape, known))
        left, right, both = (sp.Mul(*groups[key]) for key in ((True, False), (False, True), (True, True)))
        if both == 1:
            return times([scale, self(left, (rows, None), known), self(right, (None, columns), known)])
        word = self.spelling.word("diag")
        ties = [x for x in factors(both) if is_op(x, notation.WHEN) and is_op(x.args[0], ops.EQ)]
        if tie := next((x for x in ties if set(x.args[0].args) == {rows.index, columns.index}), None):
            entries = substitute(left * right * both / tie, {columns.index: rows.index})
            vector = self(entries, (rows, None), known) if known.same_range(rows, columns) else None
            return times(
                [
                    scale,
                    layout_tree.IDENTITY
                    if entries == 1 and vector
                    else vector and word and layout_tree.Call(word, (vector,)),
                ]
            )
        middle = self._elements(factors(both), shape, known)
        if 1 not in (left, right) or (not word and left * right != 1):
            return _scaled(scale, times([self(left * right, shape, known), middle], ProductKind.ELEMENTWISE))
        vectors = (
            self(x, (axis, None), known) if x != 1 else layout_tree.UNIT for x, axis in ((left, rows), (right, columns))
        )
        before, after = (
            x if x in (None, layout_tree.UNIT) else word and x and layout_tree.Call(word, (x,)) for x in vectors
        )
        whole = _scaled(scale, times([before, middle, after]))
        if not both.is_Add or left * right == 1:
            return whole
        outer_products = self(sp.Add(*(left * right * term for term in both.args)), shape, known)
        return lightest([whole, _scaled(scale, outer_products)])

    def _elements(self, parts: Sequence[Expr], shape: Shape, known: Known) -> Node | None:
        """The product of factors of one shape, element by element."""
        number, rest = sp.Mul(*parts).as_coeff_Mul()
        kind = ProductKind.ELEMENTWISE if any(shape) else ProductKind.MATRIX
        top, bottom = scalar_layout.number(abs(number))
        ordered = sorted((x for x in factors(rest) if x != 1), key=self._order)
        below = [self._power(1 / x, shape, known) for x in ordered if x.is_Pow and x.exp < 0]
        above = [(x, self._power(x, shape, known)) for x in ordered if not (x.is_Pow and x.exp < 0)]
        if not below and bottom == layout_tree.UNIT:
            node = times([top, *(node for _, node in above)], kind)
        else:
            tall = [not below or _is_tall(node) for _, node in above]
            inside = times([top, *(node for (_, node), out in zip(above, tall, strict=True) if not out)], kind)
            divisor = times([bottom, *below], kind)
            outside = (node for (_, node), out in zip(above, tall, strict=True) if out)
            node = times([inside and divisor and layout_tree.Fraction(inside, divisor), *outside], kind)
        return node and layout_tree.negated(node, bool(number < 0))

    def _power(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        base, power = expr.as_base_exp()
        if is_op(base, notation.WHEN):
            return scalar_layout.indicator(self, base.args[0], shape, known)
        if is_op(base, ops.SQRT) and power != 1:
            base, power = base.args[0], power / 2
        node = self(base, shape, known)
        return node if power == 1 or node is None else layout_tree.Power(node, layout_tree.Sign(str(power)), all(shape))

    def _reduction(self, expr: Expr, shape: Shape, known: Known) -> Node | None:
        axes, body, guard, inner = known.open(expr)
        if any(along(sp.Tuple(axis.lo, axis.hi), own) for axis in axes for own in shape):
            return None
        if expr.operator != notation.SUM:
            if any(along(guard, own) for own in shape) or (expr.operator == notation.PROD and all(shape)):
                return None
            tests = conjuncts(guard)
            return self.big(expr.operator.name, axes, tests, self(body, shape, inner.where(guard)), body, inner)
        return lightest(self._ways_to_sum(axes, body, shape, inner))

    def _ways_to_sum(self, axes: Sequence[Axis], body: Expr, shape: Shape, known: Known) -> Iterator[Node | None]:
        tangled = any(along(a.size, b) for a in axes for b in axes)
        inner = [axis for axis in axes if not tangled and self._may_contract(axis, body, known)]

        def summed(over: Sequence[Axis]) -> Expr:
            return self.simplify(bind(notation.SUM, over, body), known) if over else body

        if inner and len(inner) < len(axes):
            yield self._explicit([axis for axis in axes if axis not in inner], summed(inner), shape, known)
        for axis in inner if len(inner) == len(axes) else ():
            rest = summed([other for other in axes if other != axis])
            yield from self._contracted(axis, rest, shape, known)
            yield self._explicit([axis], rest, shape, known) if axes[1:] and any(shape) else None
        if len(inner) == len(axes) == 2 and shape == SCALAR:
            yield from self._traces(axes[0], axes[1], body, known)
        yield self._explicit(axes, body, shape, known)

    def _may_contract(self, axis: Axis, body: Expr, known: Known) -> bool:
        uses = ((read, k) for read in reads(body) for k, subscript in enumerate(read.args) if along(subscript, axis))
        return not axis.is_example and not any(k in self.leaves.members[read.name] for read, k in uses)

    def _contracted(self, axis: Axis, body: Expr, shape: Shape, known: Known) -> Iterator[Node | None]:
        rows, columns = shape
        groups = sp.sift(factors(body), lambda factor: (along(factor, rows), along(factor, columns)))
        left, right, middle = (sp.Mul(*groups[key]) for key in ((True, False), (False, True), (False, False)))
        if groups[True, True] or known.needs(joined((), split(body)[1]), split(body)[0]):
            return
        splits = [(left * middle, right)] if columns else []
        if rows:
            splits.append((left, middle * right))
        if shape == SCALAR:
            base, power = body.as_base_exp()
            if power == 2 and (vector := self(base, (axis, None), known)):
                yield layout_tree.Power(layout_tree.Fenced(Fence.NORM, vector), layout_tree.Sign("2"))
            diagonal = self(body, (axis, None), known) if isinstance(body, Read) else None
            if isinstance(diagonal, layout_tree.Call) and (word := self.spelling.word("tr")):
                yield layout_tree.Call(word, diagonal.arguments)
            first, *others = sorted(factors(body), key=self._order)
            splits = [(first, body / first), (body / others[-1], others[-1])] if others else [(ONE, body)]
        kind = ProductKind.INNER if shape == SCALAR else ProductKind.MATRIX
        for a, b in splits:
            yield times([self(a, (rows, axis), known), self(b, (axis, columns), known)], kind)

    def _traces(self, m: Axis, n: Axis, body: Expr, known: Known) -> Iterator[Node | None]:
        base, power = body.as_base_exp()
        first = min(factors(body), key=self._order)
        for rows, columns in ((m, n), (n, m)):
            if power == 2 and (matrix := self(base, (rows, columns), known)):
                yield layout_tree.Power(layout_tree.Fenced(Fence.FROBENIUS_NORM, matrix), layout_tree.Sign("2"))
            if body.is_Mul and (word := self.spelling.word("tr")) and along(first, m) and along(first, n):
                both = times([self(first, (columns, rows), known), self(body / first, (rows, columns), known)])
                yield both and layout_tree.Call(word, (both,))

    def _explicit(self, axes: Sequence[Axis], body: Expr, shape: Shape, known: Known) -> Node | None:
        body = padded(body, known) if self.spelling.word("pad") else body
        conditions, rest = split(body)
        tests = [
            c for c in conditions if any(along(c, axis) for axis in axes) and not any(along(c, own) for own in shape)
        ]
        tests = [
            c
            for c in tests
            if not is_op(c, ops.EQ)
            and (is_on_indices(c) or is_op(c, ops.NE, ops.OR) or known.needs(sp.Mul(*rest), [c]))
        ]
        summand = joined((c for c in conditions if c not in tests), rest)
        minus, node = layout_tree.signed(self(summand, shape, known.where(*tests)) or layout_tree.SKIP)
        whole = None if node == layout_tree.SKIP else self.big("sum", axes, tests, node, body, known)
        return whole and layout_tree.negated(whole, minus)

    def big(
        self, operator: str, axes: Sequence[Axis], tests: Sequence[Expr], node: Node | None, body: Expr, known: Known
    ) -> Node | None:
        ranges = []
        for axis in examples_first(axes):
            inferred = axis.is_example or self._is_inferred(axis, sp.Tuple(body, *tests), known)
            lo, hi = (None if inferred else self.scalar(end, known) for end in (axis.lo, axis.hi))
            ranges.append(layout_tree.Range(layout_tree.Index(axis.index), lo, hi, axis.is_example))
        conditions = scalar_layout.conditions(self, tests, SCALAR, known)
        return (
            layout_tree.Big(operator, tuple(ranges), tuple(conditions), node)
            if node and conditions is not None
            else None
        )

    def _is_inferred(self, axis: Axis, body: Expr, known: Known) -> bool:
        """Would the language find this range from the axes that the index stands in?"""
        found = False
        for node in sp.preorder_traversal(body):
            if is_op(node, notation.CALL, notation.BUILTIN) and along(sp.Tuple(*node.args[1:3]), axis):
                return False
        for read, _ in known.reads(body):
            for k, subscript in enumerate(known.world.axes_at(read)):
                if subscript.index == axis.index:
                    if not known.same_range(subscript, axis):
                        return False
                    found |= self.leaves.gives_range(read, k)
        return found


def _scaled(scale: Node | None, tensor: Node | None) -> Node | None:
    minus, size = layout_tree.signed(scale or layout_tree.SKIP)
    match size, tensor:
        case layout_tree.Fraction(
            above=layout_tree.UNIT, below=layout_tree.Fenced() | layout_tree.Product() as below
        ), layout_tree.Name() | layout_tree.Call() as x:
            return layout_tree.negated(layout_tree.Fraction(x, below), minus)
    minus, node = layout_tree.signed(times([scale, tensor]) or layout_tree.SKIP)
    if (
        isinstance(node, layout_tree.Product)
        and node.kind == ProductKind.MATRIX
        and tensor == node.factors[-1]
        and isinstance(tensor, layout_tree.Product)
        and tensor.kind == ProductKind.ELEMENTWISE
    ):
        node = layout_tree.Product(node.factors, ProductKind.SCALED)
    return None if node == layout_tree.SKIP else layout_tree.negated(node, minus)


def _is_tall(node: Node | None) -> bool:
    return node is not None and any(
        isinstance(x, layout_tree.Partial | layout_tree.Big | layout_tree.Cases) for x in layout_tree.walk(node)
    )
