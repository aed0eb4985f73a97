"""The statements that only set something: `layout` and `train with`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from eqc.compiler.elaborate.names.imports import Names
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, did_you_mean, error_at, part_of
from eqc.grammar.keywords import Keyword

_COUNTS = ("steps", "epochs", "batch-size", "patience")
SETTINGS = ("data", *_COUNTS, "stop-on", "keep", "environment", "policy", "test-policy")


@dataclass(frozen=True)
class Directives:
    settings: Mapping[str, str]
    """What `train with` says."""
    has_numerator_layout: bool


def read_directives(names: Names, sink: DiagnosticSink) -> Directives:
    settings, layout = dict[str, str](), "denominator"
    for statement, _, _ in names.actions:
        with sink.caught():
            if statement.keyword == Keyword.LAYOUT:
                if statement.words not in ("numerator", "denominator"):
                    raise error_at(Code.DERIVATIVE, "the layout is `numerator` or `denominator`", statement.span)
                layout = statement.words
            elif statement.keyword == Keyword.TRAIN:
                settings |= _settings(statement)
    return Directives(settings, layout == "numerator")


def _settings(statement: s.Statement) -> dict[str, str]:
    pairs = [
        re.fullmatch(r"\s*([\w-]+)\s*=\s*(\S+)\s*", part) for part in statement.words.removeprefix("with").split(",")
    ]
    if not statement.words.startswith("with") or not all(pairs):
        raise error_at(
            Code.SYNTAX, "this cannot be read", statement.span, "for example: train with steps = 1000, batch-size = 100"
        )
    settings = {pair[1]: pair[2] for pair in pairs if pair}
    if word := re.fullmatch(r"\\(?:mathrm|text|operatorname)\{(\w+)\}", settings.get("stop-on", "")):
        settings["stop-on"] = word[1]
    for name, value in settings.items():
        if name not in SETTINGS:
            near = did_you_mean(name, SETTINGS, at=part_of(statement.span, name))
            rate = "a rule and its rate follow the objective: minimize L with Adam[\\alpha = 0.01]"
            hints = near or rate, f"the settings are {', '.join(SETTINGS)}"
            raise error_at(Code.SETTING, f"there is no setting {name}", statement.span, *hints)
        if name in _COUNTS and not (value.isascii() and value.isdigit() and int(value) > 0):
            raise error_at(Code.INVALID_SIZE, f"{name} must be a positive integer", statement.span)
    return settings
