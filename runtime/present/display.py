"""Results that a notebook shows as mathematics. Each is the plain string, list or dict, and has a LaTeX form too."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from eqc.grammar.diagnostics import DiagnosticSink
from eqc.grammar.syntax import Statement, flattened, well_formed
from eqc.grammar.typeset import latex, prose
from eqc.grammar.vocabulary import GREEK
from eqc.runtime.compilation.loader import Spec
from eqc.runtime.manifest import Array

_MOST_ENTRIES = 6


def statements(spec: Spec) -> list[Statement]:
    """Those of its own file; or with a section, those above the first and the section's."""
    from eqc.grammar.parse import parse

    (source, importer), sink = spec.sources(), DiagnosticSink()
    kept, section = list[Statement](), ""
    for statement in well_formed(parse(source, sink, lambda word: importer(word, source))):
        section = statement.words if statement.keyword == "section" else section
        if not spec.section or section in ("", spec.section):
            kept.append(statement)
    return kept


def listing(spec: Spec) -> str:
    def row(depth: int, statement: Statement) -> list[str]:
        formula = r"\quad " * depth + (prose(statement.words) if statement.words else latex(statement))
        where = prose(" where") if statement.has_locals else ""
        return [prose(statement.keyword), formula + where, prose(f"({statement.tag})" if statement.tag else "")]

    return table("rlr", (row(*entry) for entry in flattened(statements(spec))))


def table(columns: str, rows: Iterable[Sequence[str]]) -> str:
    body = " \\\\\n".join(" & ".join(rf"\displaystyle {cell}" for cell in row) for row in rows)
    return f"$$\\begin{{array}}{{{columns}}}\n{body}\n\\end{{array}}$$"


class Derivation(str):
    """The text of a backward pass."""

    typeset: Callable[[], str]

    def _repr_latex_(self) -> str:
        return self.typeset()

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class Equations(list[Any]):
    def _repr_latex_(self) -> str:
        from sympy import latex as printed

        return table("l", ([printed(equation)] for equation in self))


class Gradients(dict[str, Array]):
    of = "L"

    def _repr_latex_(self) -> str:
        rows = (
            [rf"\frac{{\partial {_name(self.of)}}}{{\partial {_name(key)}}}", "=", _array(self[key])] for key in self
        )
        return table("rcl", rows)


def _name(key: str) -> str:
    """An ASCII spelling, such as Omega_0."""
    stem, _, script = key.partition("_")
    letter = "\\" + stem if stem in GREEK else stem if re.fullmatch("[A-Za-z]", stem) else prose(stem)
    return f"{letter}_{{{prose(script)}}}" if script else letter


def _array(array: Any) -> str:
    """A long axis is cut short."""
    if not isinstance(array, np.ndarray):
        return prose("an array")
    if array.ndim > 2 or not array.size:
        return prose(f"an array of shape {array.shape}")
    if not array.ndim:
        return _number(array)
    matrix = array.reshape(len(array), -1)
    rows, columns = (min(length, _MOST_ENTRIES) for length in matrix.shape)
    ending = [r"\cdots"] if matrix.shape[1] > columns else []
    cells = [[*map(_number, row[:columns]), *ending] for row in matrix[:rows]]
    if len(matrix) > rows:
        cells.append([r"\vdots"] * columns)
    return r"\begin{bmatrix}" + r" \\ ".join(map(" & ".join, cells)) + r"\end{bmatrix}"


def _number(value: Any) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", f"{float(value):.4g}").replace("inf", r"\infty")


def gradients(of: str, values: Mapping[str, Array]) -> Gradients:
    found = Gradients(values)
    found.of = of
    return found
