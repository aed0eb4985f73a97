"""The lines of one function: a statement for each named or shared node, under the equation that it comes from."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence

from eqc.compiler.emit.scopes import Names
from eqc.compiler.export.arrays.graph import Fn, Kind, Loop, Node, Source
from eqc.compiler.export.arrays.statements import ALWAYS, Flags, Statements
from eqc.grammar.diagnostics import Span

from .expressions import Expressions, PrintedLoop, Text

WIDTH, INDENT = 120, "    "
SHORT = 24
"""A line that is too long gives names to its parts, down to this length."""
_WORDS = {Fn.MATMUL: "product", Fn.EINSUM: "product", Fn.DRAW: "noise", Fn.ARANGE: "index", Fn.REDUCE: "total"}


def indented(lines: Sequence[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def wrapped(opening: str, items: Sequence[object], closing: str, room: int) -> list[str]:
    """On one line if they fit."""
    texts = list(map(format, items))
    if len(line := f"{opening}{', '.join(texts)}{closing}") <= room:
        return [line]
    rows = [""]
    for text in texts:
        if rows[-1] and len(INDENT + rows[-1] + text) >= room:
            rows.append("")
        rows[-1] += f"{text}, "
    return [opening, *indented([row.rstrip() for row in rows]), closing]


def comment(text: str, room: int) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(
        printable, room, initial_indent="# ", subsequent_indent="#     ", break_long_words=False, break_on_hyphens=False
    )


class Body:
    def __init__(self, roots: Mapping[Node, Flags], printer: Expressions, names: Names, depth: int) -> None:
        """`depth` is how far the function's own lines are indented."""
        self.printer, self.names, self.depth = printer, names, depth
        self.statements = Statements(roots)
        self.texts: dict[Node, Text] = {}
        self._values: dict[Node, Text] = {}
        """What the statement of a node assigns."""
        self._names, self._cited = dict[Node, str](), set[Span]()
        self._name_variables()
        for x in self.statements.order:
            if isinstance(x, Node):
                self._print(x)

    def _room(self, x: Node | Loop) -> int:
        home = x.home if isinstance(x, Node) else x.outer
        return WIDTH - len(INDENT) * (self.depth + (home.depth if home else 0) + bool(self.statements.flags[x]))

    def _name_variables(self) -> None:
        """A new value takes the name of the old, where nothing reads that afterwards."""
        statements = self.statements
        for loop in statements.loops.values():
            for variable, (_, following) in loop.carried.items():
                if following not in self._names and statements.may_overwrite(following, variable):
                    name = (
                        following.details[0]
                        if following.fn == Fn.NAMED
                        else variable.details[1].removesuffix("_before")
                    )
                    self._names[variable] = self._names[following] = self.names.fresh(name)
                else:
                    self._names[variable] = self.names.fresh(variable.details[1])
        nodes = [x for x in statements.order if isinstance(x, Node)]
        arguments = {x.details[1]: x for x in nodes if x.fn == Fn.INPUT and x.details[0] == Source.ARGUMENT}
        for x in (x for x in nodes if x.fn == Fn.NAMED and x.details[0] in arguments):
            if statements.may_overwrite(x, arguments[x.details[0]]):
                self._names[x] = self.printer.inputs[arguments.pop(x.details[0]).details]
            if not arguments:
                break

    def _print(self, x: Node) -> None:
        if x.fn in (Fn.VARIABLE, Fn.STEPS, Fn.LAST):
            own = x.details[1] if x.fn == Fn.LAST else x
            self.texts[x] = Text(self._name(own, x.details[2] if x.fn == Fn.STEPS else own.details[1]))
            return
        while True:
            self.texts[x] = self.printer.text(x, [self.texts[operand] for operand in x.args])
            name = x.details[0] if x.fn == Fn.NAMED else self._hint(x)
            parts = self._inlined_parts(x)
            if len(name) + 5 + len(self.texts[x].text) <= self._room(x) or not parts:
                break
            self._state(longest := max(parts, key=lambda part: len(self.texts[part].text)), self._hint(longest))
            if x.fn == Fn.NAMED and x.args[0] is not longest:
                self.texts[x.args[0]] = self.printer.text(x.args[0], [self.texts[part] for part in x.args[0].args])
        if x in self.statements.stated:
            self._state(x, name)

    def _inlined_parts(self, x: Node) -> list[Node]:
        whole = x.args[0] if x.fn == Fn.NAMED and x.args[0] not in self._values else x
        return [part for part in whole.args if part not in self._values and len(self.texts[part].text) > SHORT]

    def _name(self, x: Node, hint: str) -> str:
        if x not in self._names:
            self._names[x] = self.names.fresh(hint)
        return self._names[x]

    def _hint(self, x: Node) -> str:
        owner = self.statements.owners.get(x)
        word = "mask" if x.kind == Kind.BOOL else _WORDS.get(x.fn, "part")
        return f"{owner.details[0]}_{word}" if owner else word

    def _state(self, x: Node, hint: str) -> None:
        self._values[x], self.texts[x] = self.texts[x], Text(self._name(x, hint))

    def lines(self, home: Loop | None = None) -> list[str]:
        lines, open_flags, around = list[str](), ALWAYS, self.statements.flags[home] if home else ALWAYS
        for x in self.statements.order:
            if x.outer is home if isinstance(x, Loop) else x.home is home and x in self._values:
                flags = self.statements.flags[x] - around
                if flags and flags != open_flags:
                    lines.append(f"if {self.condition(flags)}:")
                own, open_flags = self._loop(x) if isinstance(x, Loop) else self._statement(x), flags
                lines += indented(own) if flags else own
        return lines

    def condition(self, flags: Flags) -> str:
        return " and ".join(sorted(self.printer.flag(*flag).text for flag in flags))

    def _statement(self, x: Node) -> list[str]:
        owner = self.statements.owners.get(x)
        span = owner.details[1] if owner and owner.home is x.home else None
        is_new = span is not None and span not in self._cited
        self._cited |= {span} if span else set()
        return [*(comment(span.text, self._room(x)) if span and is_new else ()), f"{self.texts[x]} = {self._values[x]}"]

    def _loop(self, loop: Loop) -> list[str]:
        live, texts = self.statements.loops[loop], self.texts
        printed = PrintedLoop(
            loop.count,
            loop.is_reversed,
            [(self._names[x], texts[first], texts[following]) for x, (first, following) in live.carried.items()],
            [(self._names[x], array, texts[array], loop.axes.get(x, 0)) for x, array in live.scanned.items()],
            [(self._names[steps], texts[steps.details[1]], steps.details[3]) for steps in live.collected],
            self.lines(loop),
        )
        return list(self.printer.loop(printed, self.names, self._room(loop)))
