"""Results that a notebook shows as mathematics. Each is the plain string, list or dict, and has a LaTeX form too."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from eqc.grammar.diagnostics import DiagnosticSink
from eqc.grammar.syntax import Statement, flattened, well_formed
from eqc.grammar.typeset import latex, prose
from eqc.grammar.vocabulary import GREEK
from eqc.runtime.compilation.loader import Spec
from eqc.runtime.data.validation import Array
from eqc.runtime.verify.verdict import explanation, extent, headline

if TYPE_CHECKING:
    from eqc.runtime.verify.driver import Verdict

_MOST_ENTRIES = 6
_RELATIONS = {">": ">", "≥": r"\ge", "≠": r"\ne", "≻": r"\succ", "⪰": r"\succeq"}


def statements(spec: Spec) -> list[Statement]:
    """Those of its own file; or with a section, those above the first and the section's."""
    from eqc.grammar.parse import parse

    (source, importer), faults = spec.sources(), DiagnosticSink()
    kept, section = list[Statement](), ""
    for statement in well_formed(parse(source, faults, lambda word: importer(word, source))):
        section = statement.words if statement.keyword == "section" else section
        kept += [statement] * (not spec.section or section in ("", spec.section))
    return kept


def listing(spec: Spec) -> str:
    def row(depth: int, statement: Statement) -> list[str]:
        formula = r"\quad " * depth + (prose(statement.words) if statement.words else latex(statement))
        return [
            prose(statement.keyword),
            formula + prose(" where") * statement.has_locals,
            prose(f"({statement.tag})" * bool(statement.tag)),
        ]

    return _table("rlr", (row(*entry) for entry in flattened(statements(spec))))


def _table(columns: str, rows: Iterable[Sequence[str]]) -> str:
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

        return _table("l", ([printed(equation)] for equation in self))


class Gradients(dict[str, Array]):
    of = "L"

    def _repr_latex_(self) -> str:
        rows = (
            [rf"\frac{{\partial {_name(self.of)}}}{{\partial {_name(key)}}}", "=", _array(self[key])] for key in self
        )
        return _table("rcl", rows)


class Verdicts(list["Verdict"]):
    def _repr_latex_(self) -> str:
        return judged(self)


def judged(verdicts: Iterable[Verdict]) -> str:
    return _table("llr", (row for verdict in verdicts for row in _verdict_rows(verdict)))


def _verdict_rows(verdict: Verdict) -> Iterator[list[str]]:
    word, colour = headline(verdict)
    place = f"({verdict.tag})" if verdict.tag else f"line {verdict.line}"
    yield [rf"{{\color{{{colour.replace('yellow', 'orange')}}} {prose(word)}}}", verdict.latex, prose(place)]
    yield from (["", _condition(line), ""] for line in extent(verdict))
    if not verdict.passed:
        yield from (["", prose(line), ""] for text in explanation(verdict) for line in text.splitlines())


def _condition(line: str) -> str:
    """Its formulas are LaTeX as the user wrote it, which may have macros, so it is shown as text."""
    return " ".join(_RELATIONS.get(part) or prose(part) for part in re.split(f"([{''.join(_RELATIONS)}])", line))


def _name(key: str) -> str:
    """An ASCII spelling, such as Omega_0."""
    stem, _, script = key.partition("_")
    letter = "\\" + stem if stem in GREEK else stem if re.fullmatch("[A-Za-z]", stem) else prose(stem)
    return letter + f"_{{{prose(script)}}}" * bool(script)


def _array(array: Any) -> str:
    """A long axis is cut short."""
    if not isinstance(array, np.ndarray) or array.ndim > 2 or not array.size:
        return prose("an array" + f" of shape {np.shape(array)}" * isinstance(array, np.ndarray))
    if not array.ndim:
        return _number(array)
    matrix = array.reshape(len(array), -1)
    rows, columns = (min(length, _MOST_ENTRIES) for length in matrix.shape)
    cells = [[*map(_number, row[:columns]), *[r"\cdots"] * (len(row) > columns)] for row in matrix[:rows]]
    cells += [[r"\vdots"] * columns] * (len(matrix) > rows)
    return r"\begin{bmatrix}" + r" \\ ".join(map(" & ".join, cells)) + r"\end{bmatrix}"


def _number(value: Any) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", f"{float(value):.4g}").replace("inf", r"\infty")


def gradients(of: str, values: Mapping[str, Array]) -> Gradients:
    found = Gradients(values)
    found.of = of
    return found
