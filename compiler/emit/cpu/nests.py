"""From a kernel to its loop nests, each as a text that holds only its structure, and the numbers that were taken out.

Such a text has none of the spec's names, slots or sizes. So machine code that is cached under it serves every tensor of
a model, the model after an edit, and other models. `kernel_lib/cpu/nests.py` runs it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

import numpy as np

from eqc.compiler.analysis import cost_model
from eqc.compiler.schedule.loop_ir import Assignment, Loop, Node, Target, read

from .unrolling import ADDRESSING, is_unrolled

_DEEPEST = 32
"""Brackets in one line. Python reads no more than 200."""
_SIGNS = {
    ast.Add: "+", ast.Sub: "-", ast.USub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.BitAnd: "&", ast.BitOr: "|", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.Not: "not ",
}  # fmt: skip


@dataclass(frozen=True)
class Nest:
    body: str
    sizes: tuple[int, ...]
    reals: tuple[float, ...]


class _Loop(Enum):
    UNROLLED = auto()
    """It keeps its length and its strides."""
    INNERMOST = auto()
    OUTER = auto()


def divided(body: Sequence[Node]) -> Iterator[list[Node]]:
    """Each node by itself, except that scalar statements stay together, and with all that take a value from them."""
    start = end = 0
    for k, node in enumerate(body):
        if isinstance(node, Assignment) and node.forwards:
            end = max([end, *(j for j in range(k, len(body)) if node.equation.tensor in read([body[j]]))])
        if k >= end and not (k + 1 < len(body) and _is_scalar(node) and _is_scalar(body[k + 1])):
            yield list(body[start : k + 1])
            start = k + 1


def _is_scalar(node: Node) -> bool:
    """For each example, if not altogether."""
    if isinstance(node, Loop):
        return node.axis.is_example and all(map(_is_scalar, node.body))
    return isinstance(node, Assignment) and all(loop.is_example for loop in node.equation.loops)


def generalised(lines: Sequence[str], target: Target) -> Nest:
    """`lines` are the body of a function of `mem` and `run`."""
    writer = _Writer(target)
    body = writer.block(ast.parse("\n".join(lines)).body)
    tables = [f"{name} = {name}_of(run)" for name, table in writer.tables.items() if table]
    text = "".join(f"    {line}\n" for line in (*tables, *writer.prologue)) + "".join(f"{line}\n" for line in body)
    return Nest(text, tuple(writer.tables["sizes"]), tuple(writer.tables["reals"]))  # type: ignore[arg-type]


class _Writer:
    """Prints the little of Python that kernels use. Variables are numbered as they appear, and so are constants."""

    def __init__(self, target: Target) -> None:
        self.target, self.temporaries = target, count()
        self.variables: dict[str, str] = {}
        self.tables: dict[str, list[float]] = {"sizes": [], "reals": []}
        self.prologue: list[str] = []
        self.loops: dict[str, _Loop] = {}
        """The open ones, by their counters."""
        self.settings: set[str] = set()
        """The variables that come from `run`."""
        self.lines: list[str] = []
        """Of the open block."""
        self.known: dict[str, str] = {}
        """The variable for each offset that has been computed."""

    def block(self, body: Sequence[ast.stmt]) -> list[str]:
        outer, self.lines, self.known = (self.lines, self.known), [], dict(self.known)
        for statement in body:
            self._statement(statement)
        lines, (self.lines, self.known) = self.lines, outer
        return ["    " + line for line in lines]

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.For(ast.Name(name), ast.Call(_, limits)):
                self._loop(node, name, limits)
            case ast.If(test, body):
                self.lines.append(f"if {self._text(test)}:")
                self.lines += self.block(body)
            case ast.Assign([ast.Name(name) as target], ast.Subscript(ast.Name("run")) as value):
                self.settings.add(name)
                self.lines.append(f"{self._text(target)} = {self._text(value)}")
            case ast.Assign([target], value):
                self.lines.append(f"{self._text(target)} = {self._text(value)}")
            case ast.AugAssign(target, operator, value):
                self.lines.append(f"{self._text(target)} {_SIGNS[type(operator)]}= {self._text(value)}")
            case ast.Expr(value):
                self.lines.append(self._text(value))
            case _:
                self.lines.append({ast.Break: "break", ast.Pass: "pass"}[type(node)])

    def _loop(self, node: ast.For, name: str, limits: Sequence[ast.expr]) -> None:
        """As a `while`, which Numba lowers to a tenth of the instructions that it has for a `range`."""
        is_innermost = not any(isinstance(x, ast.For) for statement in node.body for x in ast.walk(statement))
        kind = _Loop.UNROLLED if is_unrolled(node) else _Loop.INNERMOST if is_innermost else _Loop.OUTER
        first, length = self._text(limits[0]) if len(limits) == 2 else "0", _number(limits[-1])
        if length is None:
            end = self._named(self._text(limits[-1]))
        else:
            end = str(length) if kind == _Loop.UNROLLED else self._taken("sizes", length, is_repeated=True)
        counter = self._text(node.target)
        self.loops[name] = kind
        body = self.block(node.body)
        del self.loops[name]
        self.lines += [f"{counter} = {first}", f"while {counter} < {end}:", *body, f"    {counter} = {counter} + 1"]

    def _text(self, node: ast.expr) -> str:
        if (value := _number(node)) is not None:
            is_kept = isinstance(value, float) or not cost_model.MAX_COMPILED_CONSTANT < abs(value) < 2**63
            return repr(value) if is_kept else self._taken("sizes", value)
        match node:
            case ast.Name(name, ast.Store()):
                return self.variables.setdefault(name, f"v{len(self.variables)}")
            case ast.Name(name):
                return self.variables.get(name, name)
            case ast.Constant(truth):
                return repr(truth)
            case ast.Subscript(ast.Name("mem"), ast.Constant(int(slot))):
                return f"mem[{self._taken('sizes', slot)}]"
            case ast.Subscript(ast.Name("run")):
                return ast.unparse(node)
            case ast.Subscript(buffer, offset):
                return f"{self._text(buffer)}[{self._offset(offset)}]"
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, arguments)
            case ast.BinOp(left, operator, right) if self._is_compiled_in(left, operator, right):
                sides = (self._text(x) if _number(x) is None else _number(x) for x in (left, right))
                return "({} {sign} {})".format(*sides, sign=_SIGNS[type(operator)])
            case ast.BinOp():
                return self._chain(node)
            case ast.Compare(left, [comparison], [right]):
                return f"({self._text(left)} {_SIGNS[type(comparison)]} {self._text(right)})"
            case ast.UnaryOp(operator, operand):
                return f"({_SIGNS[type(operator)]}{self._text(operand)})"
            case ast.IfExp(test, then, otherwise):
                return f"({self._text(then)} if {self._text(test)} else {self._text(otherwise)})"
            case ast.Tuple(parts):
                return f"({', '.join(map(self._text, parts))})"
        raise NotImplementedError(ast.unparse(node))

    def _chain(self, node: ast.expr) -> str:
        """A sum or a product may have more operands than Python has room to recurse."""
        links = []
        while isinstance(node, ast.BinOp) and not self._is_compiled_in(node.left, node.op, node.right):
            links.append(node)
            node = node.left
        text = self._text(node)
        for depth, link in enumerate(reversed(links), 1):
            text = f"({text} {_SIGNS[type(link.op)]} {self._text(link.right)})"
            text = text if depth % _DEEPEST else self._named(text)
        return text

    def _call(self, name: str, arguments: Sequence[ast.expr]) -> str:
        if name == "real" and (value := _number(arguments[0])) is not None:
            is_kept = abs(value) <= 4 and 2 * value % 1 == 0  # LLVM simplifies with these, as in x² and x / 2
            return f"real({value!r})" if is_kept else self._taken("reals", float(value))
        match name, arguments:
            case "sqrt", [ast.Call(ast.Name("real"), [ast.Constant(float(square))])] if square < 1:  # as in 1 / √D
                return self._taken("reals", float(np.sqrt(square, dtype=self.target.dtype)))
        texts = (self._offset(x) if k == 1 and name in ADDRESSING else self._text(x) for k, x in enumerate(arguments))
        return f"{name}({', '.join(texts)})"

    def _is_compiled_in(self, left: ast.expr, operator: ast.operator, right: ast.expr) -> bool:
        """Would the code be slower if it read this operation's number from a table?"""
        match operator, right:
            case ast.FloorDiv() | ast.Mod(), _:
                return True
            case ast.Mult(), ast.Name(name) if name in self.loops:
                is_contiguous = self.loops[name] == _Loop.INNERMOST and _number(left) == self.target.lanes
                return is_contiguous or self.loops[name] == _Loop.UNROLLED
            case ast.Mult(), ast.Name(name):
                return name not in self.settings  # an index from the data, whose product cannot leave the loop
            case ast.Mult(), ast.Call():
                return True
            case ast.Sub(), ast.BinOp(_, ast.Mult(), ast.Name(name)):  # the lanes that are left, which make a mask
                return self.loops.get(name) == _Loop.UNROLLED
        return False

    def _offset(self, node: ast.expr) -> str:
        """Equal offsets share a variable, since LLVM could no longer see that they are equal."""
        if not isinstance(node, ast.BinOp) or (key := _arithmetic(node)) is None:
            return self._text(node)
        if key not in self.known:
            self.known[key] = self._named(self._sum(node))
        return self.known[key]

    def _sum(self, node: ast.BinOp) -> str:
        """A constant term comes first, so that it is added outside the loops. Beside a clamp it stays a constant."""
        if not isinstance(node.op, ast.Add | ast.Sub) or (constant := _number(node.right)) is None:
            return self._text(node)
        if any(isinstance(x, ast.Call) for x in ast.walk(node)):
            return f"{self._text(node.left)} {_SIGNS[type(node.op)]} {constant}"
        first, terms = node.left, list[str]()
        while isinstance(first, ast.BinOp) and isinstance(first.op, ast.Add | ast.Sub):
            terms.insert(0, f" {_SIGNS[type(first.op)]} {self._text(first.right)}")
            first = first.left
        start = self._text(ast.Constant(constant if isinstance(node.op, ast.Add) else -constant))
        return f"{start} + {self._text(first)}{''.join(terms)}"

    def _named(self, text: str) -> str:
        name = f"p{next(self.temporaries)}"
        self.lines.append(f"{name} = {text}")
        return name

    def _taken(self, table: str, value: float, is_repeated: bool = False) -> str:
        """What a loop uses is read before it, because LLVM cannot tell that no store changes the table."""
        position = len(self.tables[table])
        self.tables[table].append(value)
        if not (self.loops or is_repeated):
            return f"{table}[{position}]"
        self.prologue.append(f"{table[0]}{position} = {table}[{position}]")
        return f"{table[0]}{position}"


def _number(node: ast.expr) -> float | None:
    match node:
        case ast.Constant(int(value) | float(value)) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return -value
    return None


def _arithmetic(node: ast.expr) -> str | None:
    """Its text, if it has only numbers, variables, operators and clamps, and so reads no memory."""
    if isinstance(node, ast.BinOp):
        left, right = _arithmetic(node.left), _arithmetic(node.right)
        return left and right and f"({left} {_SIGNS[type(node.op)]} {right})"
    if isinstance(node, ast.Call) and _arithmetic(node.func) in ("minimum", "maximum"):
        left, right = map(_arithmetic, node.args)
        return left and right and f"{_arithmetic(node.func)}({left}, {right})"
    if isinstance(node, ast.Name):
        return node.id
    return None if _number(node) is None else repr(_number(node))
