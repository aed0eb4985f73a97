"""A syntax tree back to LaTeX, for display. It uses a fixed set of commands, so no text of a spec becomes one."""

from __future__ import annotations

import re
from collections.abc import Iterable

from . import syntax as s
from .vocabulary import OPERATOR_NAMES, TOKENS

_SIGNS = {text: command for command, (_, text) in reversed(TOKENS.items())} | {
    "|": r"\mid", "‖": r"\parallel", "otherwise": r"\text{otherwise}", "and": r"\land", "or": r"\lor",
    "≐": r"\overset{d}{=}",
}  # fmt: skip
_BARS = {"|": (r"\lvert", r"\rvert"), "‖": (r"\lVert", r"\rVert")}
_FONTS = {"cal": "mathcal", "blackboard": "mathbb", "upright": "mathrm"}
_GRIDS = {"cases": "cases", "matrix": "bmatrix", "determinant": "vmatrix"}
_TALL = re.compile(r"\\(frac|binom|sum|prod|int|begin)\b")


def latex(statement: s.Statement) -> str:
    """Its mathematics, without its keyword, its tag and its block. Reading that gives the same tree."""
    parts = {
        "": statement.items, r"\;\text{over}\; ": statement.over,
        r"\;\text{with}\; ": [statement.rule] if statement.rule else [], r"\qquad \text{for}\; ": statement.quantifiers,
        r"\qquad \text{for some}\; ": statement.witnesses,
    }  # fmt: skip
    return " ".join(word + _joined(", ", nodes) for word, nodes in parts.items() if nodes)


def compact(node: s.Node) -> str:
    """A part of a statement as one would type it, for a message."""
    return re.sub(r"(?<=[(\[]) | (?=[)\],])", "", formula(node))


def prose(text: str) -> str:
    """Any text as upright words. A character that LaTeX or Markdown could act on is shown as a dot."""
    return r"\text{" + re.sub(r"[^\w .,:;()[\]=+−…/'-]", "·", text).replace("_", " ") + "}"


def _joined(mark: str, nodes: Iterable[s.Node]) -> str:
    return mark.join(map(formula, nodes))


def formula(node: s.Node | None) -> str:
    match node:
        case s.Number(text=text):
            return text
        case s.Glyph():
            return _glyph(node)
        case s.Quoted():
            return _quoted(node)
        case s.Operator(text=text, below=s.List() as below):
            return f"{_SIGNS[text]}_{{{formula(below)}}}"
        case s.Operator(is_congruence=True):
            return r"\equiv"
        case s.Mark(text=text) | s.Operator(text=text):
            return _SIGNS[text]
        case s.Row(items=items):
            return _joined(" ", items)
        case s.List(items=items, separators=separators):
            rest = (f"{_SIGNS[mark]} {formula(item)}" for mark, item in zip(separators, items[1:], strict=True))
            return " ".join([formula(items[0]), *rest])
        case s.Scripted(base=base, sub=sub, sup=sup, primes=primes):
            above = " ".join([r"\prime"] * primes + ([formula(sup)] if sup else []))
            return formula(base) + (f"_{{{formula(sub)}}}" if sub else "") + (f"^{{{above}}}" if above else "")
        case s.Fenced():
            return _fenced(node)
        case s.Command(name="root", arguments=(radicand, degree)):
            return rf"\sqrt[{formula(degree)}]{{{formula(radicand)}}}"
        case s.Command(name=name, arguments=arguments):
            return rf"\{name}{{{_joined('}{', arguments)}}}"
        case s.Grid(kind=kind, rows=rows):
            cells = r" \\ ".join(_joined(" & ", row) for row in rows)
            return rf"\begin{{{_GRIDS[kind]}}} {cells} \end{{{_GRIDS[kind]}}}"
        case s.Chain(operands=operands, relations=relations) | s.Implication(steps=operands, arrows=relations):
            links = (part for pair in zip(relations, operands[1:], strict=True) for part in pair)
            return _joined(" ", [operands[0], *links]).lstrip()
        case s.Logic(word="not", operands=(operand,)):
            return rf"\neg {formula(operand)}"
        case s.Logic(word=word, operands=(operand,)):
            return rf"{formula(operand)} \;\text{{{word}}}"
        case s.Logic(word=word, operands=operands):
            return _joined(f" {_SIGNS[word]} ", operands)
        case s.Colon(left=left, right=right):
            return f"{formula(left)} : {formula(right)}".strip()
    return ""


def _glyph(glyph: s.Glyph) -> str:
    word, is_greek = glyph.text.replace("_", r"\_"), glyph.is_greek
    if is_greek:
        word = "\\" + word
    if glyph.font == "upright" and word[1:]:
        named = word in OPERATOR_NAMES and not word.startswith("arg") and word not in ("Re", "Im")
        word = "\\" + word if named else rf"\{'mathrm' if '_' in word else 'operatorname'}{{{word}}}"
    elif glyph.font:
        word = rf"\{_FONTS[glyph.font]}{{{word}}}"
    elif word[1:] and not (is_greek or glyph.run):
        word = rf"\mathit{{{word}}}"
    if glyph.bold:
        word = rf"\boldsymbol{{{word}}}" if is_greek else rf"\mathbf{{{word}}}"
    for command in glyph.accents:
        word = rf"\{command}{{{word}}}"
    return word


def _quoted(node: s.Quoted) -> str:
    texts = [r"\mathtt{" + text.replace("_", r"\_") + "}" if text else "" for text in node.texts]
    rest = (f"{{{formula(index)}}}{text}" for index, text in zip(node.indices, texts[1:], strict=True))
    return f'"{texts[0]}{"".join(rest)}"'


def _fenced(node: s.Fenced) -> str:
    body = formula(node.body)
    if node.opening == "{":
        return rf"\boxed{{{body}}}" if node.is_boxed else f"{{{body}}}"
    ends = enumerate((node.opening, node.closing))
    opening, closing = (_BARS[end][side] if end in _BARS else _SIGNS[end] for side, end in ends)
    if _TALL.search(body) or node.opening == ".":
        return rf"\left{opening} {body} \right{closing}"
    return f"{opening} {body} {closing}"
