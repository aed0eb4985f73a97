"""An error in; the same out, with its line rewritten if that is in the notation of a program or of plain text."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from .codes import Code
from .diagnostics import Diagnostic, Edit, Fix, Span
from .documents import is_document
from .keywords import KEYWORDS

_LONGEST_LINE = 400
_COMMENT = re.compile(r"(?<!\\)%")
_STATEMENT = re.compile(rf"(\s++)(?:(?:{'|'.join(KEYWORDS)})\s|[^\s=&+-][^\s=&]*+\s*+=)")
_UNFINISHED = re.compile(r"^\s*(?:for|update|rule)\b|(?:[-+=/,:;&([{]|where\s*\}?|\\[a-z\\]+|\\begin\{\w+\})$")
_IN = r"(?:\\in|∈|(?<=\s)in)\s*"
_REALS = r"(?:\\mathbb\{[RZNC]\}|ℝ|(?<![A-Za-z])\\?R)"
_KEYWORDS = {
    "input": "given", "data": "given", "parameter": "param", "params": "param", "weight": "param",
    "weights": "param", "learn": "param", "learnable": "param", "constant": "const", "dim": "size",
    "dimension": "size", "sample": "random", "draw": "random", "example": "examples", "print": "report",
    "assert": "claim", "prove": "claim", "min": "minimize", "max": "maximize", "optimize": "minimize",
}  # fmt: skip
_OF_THE_LINE = (Code.DECLARATION, Code.ONLY_IN_CLAIMS)
"""These blame a name for what follows it."""
_OF_NOTATION = (
    *_OF_THE_LINE, Code.SYNTAX, Code.UNBALANCED, Code.UNKNOWN_COMMAND, Code.UNKNOWN_NAME, Code.DEFINITION,
    Code.INVALID_SET, Code.INVALID_SIZE, Code.INVALID_INDEX,
)  # fmt: skip


@dataclass(frozen=True)
class _Slip:
    pattern: str
    mended: str | Callable[[re.Match[str]], str]
    lesson: str = ""


def _axes(found: re.Match[str]) -> str:
    return f"{found[1]}^{{" + re.sub(r"\s*[*,]\s*|\s+x\s+|(?<=[A-Z0-9])x(?=[A-Z0-9])", r" \\times ", found[2]) + "}"


_SLIPS = (
    _Slip(r"(?<!\\)(?:#(?!\d)|//)(?=\s|[A-Za-z]|$)", "%", "a comment starts with %"),
    _Slip(r"^from\s+([\w-]+)\s+import\b.*", r"import \1", "an import brings all the file's names"),
    _Slip(rf"^({'|'.join(_KEYWORDS)})(?=\s+[^\s=])", lambda found: _KEYWORDS[found[1]]),
    _Slip(r"^\\(min|max)\s+(?!.*=)", r"\1imize "),
    _Slip(r"^\\(min|max)_(?:\{((?:[^{}]|\{[^{}]*\})*)\}|(\\?\w+))\s+(?!.*=)(.*)", r"\1imize \4 over \2\3"),
    _Slip(r"^((?:min|max)imi[sz]e\b.*\s)(?:using|by|via)(?=\s)", r"\1with"),
    _Slip(rf"{_IN}range\(([^(),]+)\)", r"\\in \\{1, \\dots, \1\\}", "indices count from 1"),
    _Slip(rf"(?:{_IN}|=\s*)(\w+)\s*\.\.\.?\s*(\w+)", r"\\in \\{\1, \\dots, \2\\}"),
    _Slip(rf"{_IN}\{{([^{{}}]*,[^{{}}]*)\}}", r"\\in \\{\1\\}", "the braces of a set have a backslash"),
    _Slip(r"(?<=\s)in(?=\s)(?![^{}]*(?<!\\)\})", r"\\in"),
    _Slip(rf"({_REALS})\^\(([^()]*)\)", r"\1^{\2}", "a script goes in braces"),
    _Slip(r"([_^])\(([^()]*[-+*/,][^()]*)\)", r"\1{\2}", "a script goes in braces"),
    _Slip(rf"({_REALS})\^(\w(?:\s*\\times\s*\w+)+)", r"\1^{\2}", "all the sizes go in the exponent's braces"),
    _Slip(rf"({_REALS})\^\{{((?:[^{{}}]|\{{[^{{}}]*\}})*)\}}", _axes, r"\times separates the axes"),
    _Slip(rf"({_IN})\\?([RZNC])(?![A-Za-z])(?=[\^_,]|\s*$|\s+\\sim|\s*[=~])", r"\1\\mathbb{\2}"),
    _Slip(r"~(?=\s*(?:\\mathcal|\\operatorname|[A-Z]\w*\s*[(\[]))", r"\\sim ", "~ is a space in LaTeX"),
    _Slip(r"(\\sim\s*)(?:N|[Nn]ormal|Gaussian)(?=\s*[(\[])", r"\1\\mathcal{N}", "it takes the mean and the variance"),
    _Slip(r"(\\sim\s*)(?:U|\\mathcal\{U\})(?=\s*[(\[])", r"\1\\operatorname{Uniform}"),
    _Slip(r"\s*\*\*\s*(-?[\w.]+)", r"^{\1}"),
    _Slip(r"\s*@\s*", " ", "matrices side by side are multiplied"),
    _Slip(r"\.T\b", r"^\\top"),
    _Slip(r"==", "="),
    _Slip(r"\\?sqrt\(((?:[^()]|\([^()]*\))*)\)", r"\\sqrt{\1}"),
    _Slip(r"(?<![\\\w{.])(?!sum|prod|max|min)([a-z]{2,})_([a-z]{2,})\b", r"\\mathrm{\1\\_\2}", "_ starts a subscript"),
)


def with_slips_mended(error: Diagnostic) -> Diagnostic:
    """Only if a slip lies at the error itself. The line's other slips are then mended too."""
    if not error.labels or error.code not in _OF_NOTATION:
        return error
    culprit = error.labels[0].span
    whole = _COMMENT.split(culprit.source.lines[culprit.line - 1])[0].rstrip()
    line, start = whole.lstrip(), culprit.source.starts[culprit.line - 1] + len(whole) - len(whole.lstrip())
    if (
        len(line) > _LONGEST_LINE
        or line.startswith("train")
        or not any(_is_at(slip, line, start, error) for slip in _SLIPS)
    ):
        return error
    mended, comment, lessons = line, "", list[str]()
    for slip in _SLIPS:
        if (changed := re.sub(slip.pattern, slip.mended, mended)) != mended:
            mended, *rest = _COMMENT.split(changed, 1)
            comment += "".join(f"%{text}" for text in rest)
            lessons.append(slip.lesson)
    mended = re.sub(r"(?<=\\sim) +", " ", mended) + comment
    fix = Fix(f"write {mended}", Edit(Span(culprit.source, start, start + len(line)), mended))
    return replace(error, hints=(fix, *filter(None, dict.fromkeys(lessons)), *error.hints))


def with_stray_indent(error: Diagnostic) -> Diagnostic:
    """For a line at the error, or the next, that looks like a statement and is indented under a complete one."""
    if not error.labels or is_document((culprit := error.labels[0].span).source.name):
        return error
    source, last = culprit.source, replace(culprit, start=culprit.end).line - 1
    for number in range(max(1, last), min(last + 2, len(source.lines))):
        above = _COMMENT.split(source.lines[number - 1])[0].rstrip()
        indent, found = above[: -len(above.lstrip())], _STATEMENT.match(source.lines[number][:_LONGEST_LINE])
        if above and found and len(found[1]) > len(indent) and not _UNFINISHED.search(above[-_LONGEST_LINE:]):
            hint = f"an indented line continues the statement above it; if line {number + 1} is new, do not indent it"
            edit = Edit(Span(source, source.starts[number], source.starts[number] + len(found[1])), indent)
            return replace(error, hints=(Fix(hint, edit), *error.hints))
    return error


def _is_at(slip: _Slip, line: str, start: int, error: Diagnostic) -> bool:
    culprit = error.labels[0].span
    for found in re.finditer(slip.pattern, line):
        mended = found.expand(slip.mended) if isinstance(slip.mended, str) else slip.mended(found)
        overlaps = start + found.start() < culprit.end and culprit.start < start + found.end()
        if mended != found[0] and (overlaps or error.code in _OF_THE_LINE):
            return True
    return False
