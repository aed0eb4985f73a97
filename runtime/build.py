"""The runtime's one door to the compiler: from a spec and its settings to a manifest, and to each request's code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Expr

from ..compiler import entries, pipeline
from ..compiler.elaborate.spec import Elaborated, elaborate
from ..compiler.program import Domain, Objective, Program, Tensor, extent
from ..compiler.regions import affine
from ..compiler.rewrite.specialise import step_tensors
from ..compiler.scalars import PI, symbols
from ..compiler.sizes import Sizes
from ..grammar.diagnostics import Faults, Source, SpecError
from .manifest import Manifest, Name, Request, Values
from .specs import Spec


@contextmanager
def within_limits() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise SpecError("a formula is nested too deeply to compile; give some of its parts names") from None


class Build:
    def __init__(self, spec: Spec, settings: Mapping[str, Any], found: Mapping[str, int]) -> None:
        """`found` has the sizes that the data has shown."""
        sources = {name: Source(name, text) for name, text in spec.texts.items()}

        def importer(word: str, source: Source) -> Source | None:
            return sources.get(spec.imports.get(source.name, {}).get(word, ""))

        faults, self.source = Faults(), sources[spec.name]
        overrides = {
            name: sp.Tuple(*value) if isinstance(value, list) else sp.sympify(value) for name, value in settings.items()
        }
        with within_limits():
            self.elaborated: Elaborated = elaborate(self.source, spec.section, overrides, importer, faults)
            if not found:
                pipeline.try_sizes(self.elaborated.program, faults)
            self.fixed: Program = pipeline.fix(self.elaborated.program, found, faults)

    @cached_property
    def objectives(self) -> dict[int, str]:
        step = self.elaborated.program.step
        return {line.statement: s.shown for s in step if isinstance(s, Objective) for line in s.lines[:1]}

    def entry(self, request: Request) -> entries.Entry:
        match request.kind:
            case "evaluate":
                return entries.evaluation(self.fixed, request.names, request.pinned)
            case "gradient":
                return entries.gradient(self.fixed, request.names[0], request.names[1:], request.pinned)
            case "first_values":
                return entries.first_values(self.fixed, request.names)
        return entries.step(self.fixed, self.objectives, request.pinned)

    def manifest(self) -> Manifest:
        symbolic, fixed = self.elaborated.program, self.fixed
        shown = {*self.objectives.values()}
        names = {
            n: self._name(t) for n, t in fixed.tensors.items() if t.role not in ("temporary", "cell") or n in shown
        }
        present = {*names, *(tensor.member_of for tensor in fixed.tensors.values())}
        for name, tensor in symbolic.tensors.items():
            if (
                name not in present
                and ("." not in name or name in shown)
                and (waiting := self._waiting(tensor)).open_sizes
            ):
                names[name] = waiting
        sizes = {name: _plain(size.value) for name, size in fixed.sizes.items()}
        program = fixed if fixed.step else symbolic
        return Manifest(
            names,
            sizes,
            self.elaborated.settings,
            symbolic.reports,
            list(self.objectives.values()),
            bool(symbolic.step),
            _needs(program, step_tensors(program)),
            list(map(str, symbolic.warnings)),
        )

    def _name(self, tensor: Tensor) -> Name:
        source = self.fixed.initial.get(tensor.name, tensor.name)
        formula = self.fixed.formula(source) if source != tensor.name else None
        start = _number(formula.body) if formula and formula.op == "=" else None
        shape = [extent(axis) for axis in tensor.axes[tensor.examples :]]
        needs = _needs(self.fixed, [source])
        return Name(
            tensor.role,
            tensor.examples,
            shape,
            _values(tensor.domain),
            needs,
            classes=self._classes(tensor),
            member_of=tensor.member_of,
            start=start,
        )

    def _classes(self, tensor: Tensor) -> str:
        domain = self.elaborated.program.tensors.get(tensor.name, tensor).domain
        return str(domain.hi) if domain.origin == 1 and domain.hi is not None and domain.hi.is_Symbol else ""

    def _waiting(self, tensor: Tensor) -> Name:
        """A name that depends on a size with no value yet."""
        program, sizes = (
            self.elaborated.program,
            Sizes({n: s for n, s in self.fixed.sizes.items() if not _is_open(s.value, s.symbol)}),
        )
        related = program.ancestors([tensor.name, program.initial.get(tensor.name, tensor.name)])
        related += program.ancestors(program.initial[name] for name in related if name in program.initial)
        exprs = [x for name in related for axis in program.tensors[name].axes for x in (axis.size,)]
        exprs += [
            x
            for name in related
            for x in (program.tensors[name].domain.lo, program.tensors[name].domain.hi)
            if x is not None
        ]
        exprs += [
            x
            for name in related
            for e in program.definitions[name]
            for x in (e.body, e.guard, *(a.size for a in e.loops))
        ]
        used = frozenset().union(*(symbols(sizes.value(expr)) for expr in exprs))
        unknown = [name for name, size in self.fixed.sizes.items() if size.symbol in used]
        axes = [_line(sizes.value(axis.size), unknown) for axis in tensor.axes[tensor.examples :]]
        needs = _needs(program, [program.initial.get(tensor.name, tensor.name)])
        return Name(
            tensor.role,
            tensor.examples,
            None,
            Values(tensor.domain.kind, is_class=tensor.domain.origin == 1),
            needs,
            unknown,
            axes,
            self._classes(tensor),
        )


def _is_open(value: Expr | None, symbol: Expr) -> bool:
    return value is None or bool(value == symbol)


def _needs(program: Program, names: Iterable[str]) -> list[str]:
    found = set(program.ancestors(names))
    return [
        name
        for name, t in program.tensors.items()
        if name in found and t.role in ("given", "random", "param", "state", "const")
    ]


def _line(size: Expr, unknown: list[str]) -> list[Any]:
    terms = dict(affine(size))
    constant = terms.pop(sp.S.One, 0)
    return [str(*terms), *terms.values(), constant] if len(terms) == 1 and str(*terms) in unknown else []


def _plain(value: Expr) -> Any:
    return None if symbols(value) else [int(part) for part in value] if isinstance(value, sp.Tuple) else int(value)


def _number(expr: Expr | None) -> float | None:
    if expr is None or expr.is_Number:
        return None if expr is None else float(expr)
    from ..compiler.evaluator import value
    from ..compiler.scalars import INFINITY, reads

    return float(value(expr, {})) if symbols(expr) <= {PI, INFINITY} and not reads(expr) else None


def _values(domain: Domain) -> Values:
    lo, hi = (_number(None if limit is None else limit - domain.origin) for limit in (domain.lo, domain.hi))
    members = [float(member) for member in domain.members]
    return Values(
        domain.kind, lo, hi, domain.open_ends, members, domain.origin == 1 and domain.is_whole, domain.narrowed_by
    )
