"""What the modules for both frameworks have in common: names, signatures, rules, imports and helpers."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import jinja2
from sympy import Expr

from eqc.compiler.emit.scopes import Names
from eqc.compiler.export.arrays.graph import Fn, Kind, Node, Source
from eqc.compiler.export.arrays.statements import ALWAYS, Flags, Statements
from eqc.compiler.export.functions import STEP, Function
from eqc.compiler.export.operators import refusal
from eqc.compiler.export.passes.edges import edge_count
from eqc.compiler.export.rules import GRADIENT, PHI, TIME, Reach, Rule
from eqc.compiler.ir.expr import EXAMPLES
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Program

from .body import INDENT, WIDTH, Body, comment, indented, wrapped
from .expressions import Expressions, Text

_TEMPLATES = Path(__file__).parent / "templates"
_MOST_ON_A_LINE = 3
_OWN_ARGUMENTS = ("self", "params", "key", "training", "count", STEP)
_RESERVED = (
    *_OWN_ARGUMENTS, "itertools", "math", "torch", "jax", "jnp", "optax", "dtype", "device", "inputs", "state",
    "Model", "init", "forward", "loss_at", "gradient_at", "abs", "dict", "float", "int", "len", "list",
    "max", "min", "next", "range", "reversed", "tuple", "zip",
)  # fmt: skip


@dataclass(frozen=True)
class Exported:
    """All that a module holds."""

    title: str
    program: Program
    constants: Mapping[str, float]
    is_double: bool
    init: Function
    forward: Function
    updates: Mapping[str, Function]
    rules: Mapping[str, tuple[Rule, Sequence[str]]]
    """By the suffix of its names, each with the parameters that it trains."""


@dataclass(frozen=True)
class Printed:
    """A function's body, and what is needed to write the lines round it."""

    arguments: list[str]
    lines: list[str]
    texts: Mapping[Node, Text]
    like: str | None
    """The array whose precision it computes in."""


@cache
def _template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(_TEMPLATES)
    return jinja2.Environment(
        loader=loader, trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    ).get_template(f"{name}.py.j2")


@cache
def _helpers() -> tuple[str, ...]:
    return tuple(re.findall(r"^def (\w+)", (_TEMPLATES / "helpers.py.j2").read_text(encoding="utf-8"), re.MULTILINE))


def mentions(lines: Iterable[str], pattern: str) -> bool:
    """In code, and not in a comment or a name's string."""
    return any(re.search(rf'(?<![\w."]){pattern}', line) for line in lines if not line.lstrip().startswith("#"))


def identifier(name: str, names: Names) -> str:
    """`lambda` becomes `lambda_`."""
    if name in names.taken and f"{name}_" not in names.taken:
        names.taken.add(f"{name}_")
        return f"{name}_"
    return names.fresh(name)


def quoted(name: str) -> str:
    return json.dumps(name)


def _inputs_of(roots: Iterable[Node]) -> list[Node]:
    order = Statements(dict.fromkeys(roots, ALWAYS)).order
    return [x for x in order if isinstance(x, Node) and x.fn == Fn.INPUT]


class Module(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    depth: ClassVar[int]
    """How far the bodies of the model's functions are indented."""

    def __init__(self, exported: Exported) -> None:
        self.exported, self.tensors = exported, exported.program.tensors
        self.arguments = [n for n, t in self.tensors.items() if t.role in (Role.GIVEN, Role.RANDOM) and "." not in n]
        for name in set(self.arguments) & set(_OWN_ARGUMENTS):
            raise refusal(f"an input named {name}", self.tensors[name].span, "the functions have such an argument")
        names = Names((*_RESERVED, *_helpers(), *self.own_names()))
        self.locals = {name: identifier(name, names) for name in self.arguments}
        functions = (exported.init, exported.forward, *exported.updates.values())
        read = _inputs_of(
            x for function in functions for x in (*function.outputs.values(), *function.assigned.values())
        )
        constants = {x.details[1] for x in read if x.details[0] == Source.CONSTANT}
        shown = (name for name in exported.constants if name in constants and "." not in name)
        self.constants = {name: identifier(name, names) for name in shown}
        self.taken = names.taken

    def own_names(self) -> Iterable[str]:
        return ()

    @abstractmethod
    def printer(self, sizes: Mapping[Expr, str], inputs: Mapping[tuple[Source, str], str]) -> Expressions: ...

    @abstractmethod
    def stored(self, name: str) -> str: ...

    @abstractmethod
    def functions(self) -> list[str]:
        """The lines of the model's own functions."""

    @abstractmethod
    def imports(self, lines: Sequence[str]) -> list[str]: ...

    @abstractmethod
    def placement(self, like: str | None) -> dict[str, str]:
        """The values of the variables, such as `dtype`, that make a new array like this one."""

    @abstractmethod
    def optimiser(self, suffix: str, params: Sequence[str], settings: Mapping[str, float]) -> dict[str, list[str]]:
        """The `signature` of what makes one, and its lines that list the `params` and the `settings`."""

    def source(self) -> str:
        rules = [self._rule(suffix, *pair) for suffix, pair in self.exported.rules.items()]
        main = _template(self.name).render(functions=self.functions(), rules=rules)
        code = main.splitlines()

        def uses(*helpers: str) -> bool:
            return any(mentions(code, rf"{name}\(") for name in helpers)

        helpers = _template("helpers").render(xp=self.printer({}, {}).module, uses=uses)
        code += helpers.splitlines()
        standard = [f"import {name}" for name in ("itertools", "math") if mentions(code, rf"{name}\.")]
        title = re.sub("[:=]", " ", self.exported.title)  # or Python might read an encoding in it
        head = [
            *comment(f"{title} in {self.title}, written by eqc.", WIDTH),
            *standard,
            *([""] if standard else []),
            *self.imports(code),
        ]
        names, numbers = list(self.constants.values()), [repr(self.exported.constants[name]) for name in self.constants]
        values = [f"{name} = {number}" for name, number in zip(names, numbers, strict=True)]
        values = [f"{', '.join(names)} = {', '.join(numbers)}"] if 1 < len(names) <= _MOST_ON_A_LINE else values
        return "\n".join([*head, *(["", *values] if values else []), ""]) + helpers + main

    def printed(self, roots: Mapping[Node, Flags], is_start: bool = False) -> Printed:
        """A function of the model. The first values have no parameters to take their precision from."""
        inputs = {(Source.ARGUMENT, name): local for name, local in self.locals.items()} | {
            (Source.ARGUMENT, STEP): STEP
        }
        inputs |= {(Source.STORED, name): self.stored(name) for name in self.exported.init.outputs}
        inputs |= {(Source.CONSTANT, name): local for name, local in self.constants.items()}
        edges = {edge_count(name): f"{local}.shape[1]" for name, local in self.locals.items()}
        printer = self.start_printer(inputs) if is_start else self.printer({EXAMPLES: "count", **edges}, inputs)
        body, read = Body(roots, printer, Names(self.taken), self.depth), _inputs_of(roots)
        used, flagged = (
            {x.details[1] for x in read if x.details[0] == own} for own in (Source.ARGUMENT, Source.IS_GIVEN)
        )
        required = [name for name in self.arguments if name in used - flagged]
        optional = [n for n in self.arguments if n not in required and (n in used or not is_start)]
        lines, results = body.lines(), [body.texts[x].text for x in roots]
        counted = [self.locals[name] for name in (*required, *optional) if self.tensors[name].examples]
        more = [f"{STEP}=0"] if STEP in used else []
        if mentions([*lines, *results], r"count\b"):
            if any(self.tensors[name].examples for name in required):
                lines = [f"count = {counted[0]}.shape[0]", *lines]
            else:
                given = f"[{', '.join(counted)}]"
                more.append("count=1")
                lines = [f"count = next((x.shape[0] for x in {given} if x is not None), count)"] * bool(counted) + lines
        real = [self.stored(n) for n, x in self.exported.init.outputs.items() if x.kind == Kind.REAL and not is_start]
        real += [self.locals[name] for name in required if not self.tensors[name].domain.is_integer]
        plain = [name for name in (*required, *optional) if self.locals[name] == name]
        odd = [f"{self.locals[n]} = inputs.get({quoted(n)})" for n in (*required, *optional) if n not in plain]
        arguments = [*(name if name in required else f"{name}=None" for name in plain), *more]
        return Printed([*arguments, *(["**inputs"] if odd else [])], odd + lines, body.texts, next(iter(real), None))

    def placed(self, lines: Sequence[str], like: str | None) -> list[str]:
        """With the variables of `placement` set, or written out where they are used once or say no more."""
        lines, kept = list(lines), dict[str, str]()
        for name, value in self.placement(like).items():
            pattern = re.compile(rf'(?<![\w."]){name}\b(?!=)')
            uses = [
                k for k, line in enumerate(lines) if not line.lstrip().startswith("#") for _ in pattern.findall(line)
            ]
            is_short = len(uses) == 1 and len(lines[uses[0]] + value) < self.room(self.depth)
            for k in uses if is_short or len(value) <= len(name) else ():
                lines[k] = pattern.sub(value, lines[k])
            kept |= {name: value} if mentions(lines, rf"{name}\b(?!=)") else {}
        unpacking = sum("= inputs.get(" in line for line in lines)
        settings = [f"{', '.join(kept)} = {', '.join(kept.values())}"] if kept else []
        return [*lines[:unpacking], *settings, *lines[unpacking:]]

    def start_printer(self, inputs: Mapping[tuple[Source, str], str]) -> Expressions:
        return self.printer({EXAMPLES: "count"}, inputs)

    def function(
        self, name: str, arguments: Sequence[str], lines: Sequence[str], depth: int | None = None
    ) -> list[str]:
        depth = self.depth if depth is None else depth
        whole = [*wrapped(f"def {name}(", arguments, "):", self.room(depth - 1)), *indented(lines)]
        return indented(whole) if depth > 1 else whole

    def room(self, depth: int) -> int:
        return WIDTH - len(INDENT) * depth

    def table(
        self, opening: str, values: Mapping[str, Node], printed: Printed, depth: int, closing: str = ""
    ) -> list[str]:
        items = [f"{quoted(name)}: {printed.texts[x]}" for name, x in values.items()]
        return wrapped(opening + "{", items, "}" + closing, self.room(depth))

    def _rule(self, suffix: str, rule: Rule, params: Sequence[str]) -> dict[str, Any]:
        names = Names({*_RESERVED, *_helpers(), *self.own_names(), PHI, GRADIENT, TIME, "settings", "names", "model"})
        stems = (name.partition(".")[0] for name in rule.settings)
        settings = {name: identifier(stem, names) for name, stem in zip(rule.settings, stems, strict=True)}
        inputs = {(Source.CONSTANT, name): local for name, local in settings.items()}
        start, step = (f"rule{suffix}_{part}" for part in ("start", "step"))
        first = self._rule_function(start, [PHI], rule.start, rule, inputs, settings)
        following = self._rule_function(step, [PHI, GRADIENT, "state", TIME], rule.step, rule, inputs, settings)
        values = {local: self.exported.constants[name] for name, local in settings.items()}
        return {
            **self.optimiser(suffix, params, values),
            "functions": [*first, "", "", *following],
            "comment": [INDENT * (self.depth - 1) + line for line in comment(rule.objective.span.text, self.room(1))],
            "bounds": [(params.index(name), name, *ends) for name, ends in rule.bounds.items()],
            "draws": mentions(following, r"key\b"),
            "suffix": suffix, "start": start, "step": step, "reach": rule.reach, "rank": len(rule.sizes),
            "evaluates": rule.evaluates,
        }  # fmt: skip

    def _rule_function(
        self, name: str, arguments: Sequence[str], function: Function, rule: Rule,
        constants: Mapping[tuple[Source, str], str], settings: Mapping[str, str],
    ) -> list[str]:  # fmt: skip
        inputs = {**constants, **{(Source.ARGUMENT, own): own for own in (PHI, GRADIENT, TIME)}}
        inputs |= {(Source.STORED, own): f"state[{quoted(own)}]" for own in function.assigned}
        printer = self.printer(
            {size: f"{PHI}.shape[{k}]" for k, size in enumerate(rule.sizes) if size.is_Symbol}, inputs
        )
        if rule.reach == Reach.ENTRIES:
            printer.shapes[tuple(rule.sizes)] = f"{PHI}.shape"
        roots = dict.fromkeys((*function.outputs.values(), *function.assigned.values()), ALWAYS)
        taken = {*_RESERVED, *_helpers(), *self.own_names(), *inputs.values()}
        body = Body(roots, printer, Names(taken), 1)
        printed = Printed([], body.lines(), body.texts, PHI)
        opening = "return " + "".join(f"{body.texts[x]}, " for x in function.outputs.values())
        lines = [*printed.lines, *self.table(opening, function.assigned, printed, 1)]
        used = [own for own in (*settings.values(), "loss_at", "gradient_at", "key") if mentions(lines, rf"{own}\b")]
        is_whole = set(used) >= set(settings.values()) and not rule.evaluates
        return self.function(name, [*arguments, *used, *["**_"] * (not is_whole)], self.placed(lines, PHI), 1)
