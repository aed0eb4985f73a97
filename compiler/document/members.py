"""The atoms of one side of a link in; its syntax out, with what had to be assumed for it to parse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Label, Severity, Span, SpecError, shallow
from eqc.grammar.keywords import Keyword
from eqc.grammar.parse import parse_atoms
from eqc.grammar.scan import Atom

from .symbols import items_of, walk, word_of

_SIGNS = ("+", "-")


@dataclass(eq=False)
class Member:
    """One side of a link."""

    span: Span
    node: s.Node | None
    error: Diagnostic | None = None
    assumed: tuple[str, ...] = ()
    """What had to be assumed for it to parse."""
    warnings: tuple[Diagnostic, ...] = ()


def read_member(atoms: list[Atom], unknown: list[Atom]) -> Member:
    span = _with_its_braces(atoms[0].span | atoms[-1].span)
    own = (atom.text for atom in unknown if span.start <= atom.span.start < span.end)
    assumed = [f"{macro} is a name, since no macro defines it" for macro in dict.fromkeys(own)]
    if (balanced := _balanced(atoms)) != atoms:
        assumed.append(f"the bracket that closes nothing in line {span.line} is a slip")
    try:
        with shallow(span):
            items = parse_atoms(balanced, Keyword.CLAIM).items
    except SpecError as error:
        return Member(span, None, _for_an_author(error.diagnostics[0]))
    node = s.List(span, items, (",",) * (len(items) - 1)) if items[1:] else items[0]
    message = "braces do not show in print, so these were taken not to group"
    warnings = (Diagnostic(Code.AMBIGUOUS, message, (Label(x),), severity=Severity.WARNING) for x in _hidden_sums(node))
    return Member(span, node, None, tuple(assumed), tuple(warnings))


def _for_an_author(error: Diagnostic) -> Diagnostic:
    """A command that is still unknown here is one of TeX's own signs, and so neither a slip nor a name."""
    if error.code != Code.UNKNOWN_COMMAND:
        return error
    return replace(error, hints=("a comment `eqc: \\def\\COMMAND{…}` can say what it stands for",))


def _hidden_sums(node: s.Node) -> Iterator[Span]:
    """The invisible groups that hold a sum, where brackets would mean something else."""
    for items in (row.items for row in walk(node) if isinstance(row, s.Row)):
        for before, item, after in zip((None, *items), items, (*items[1:], None), strict=False):
            group = item.base if isinstance(item, s.Scripted) else item
            if type(group) is s.Fenced and group.opening == "{":
                is_bound = (before and word_of(before) != "+") or (after and word_of(after) not in _SIGNS)
                if (is_bound or group is not item) and any(word_of(x) in _SIGNS for x in items_of(group.body)[1:]):
                    yield group.span


def _with_its_braces(span: Span) -> Span:
    """The span of a macro's use ends with its last argument, inside that one's brace."""
    text, end = span.source.text, span.end
    missing = text.count("{", span.start, end) - text.count("}", span.start, end)
    while end < span.end + missing and text[end : end + 1] == "}":
        end += 1
    return replace(span, end=end)


def _balanced(atoms: list[Atom]) -> list[Atom]:
    """Without one round bracket too many, where it stands at the end of others."""
    plain = [k for k, atom in enumerate(atoms) if atom.text in "()" and atoms[k - 1].text not in ("\\left", "\\right")]
    depth = 0
    for position in plain:
        depth += 1 if atoms[position].text == "(" else -1
        if depth < 0:
            is_last = position == plain[-1] and all(atom.text in ("\\right", ")", "]") for atom in atoms[position:])
            return atoms[:position] + atoms[position + 1 :] if is_last and position else atoms
    return atoms
