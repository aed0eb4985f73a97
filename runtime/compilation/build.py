"""The runtime's one door to the compiler: from a spec and its settings to a manifest, and to each request's code."""

from __future__ import annotations

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import lark
import sympy as sp

from eqc.compiler.driver import entry_points
from eqc.compiler.driver.bind_sizes import bind_sizes, try_sizes
from eqc.compiler.driver.instrumentation import observed
from eqc.compiler.elaborate.spec import Elaborated, elaborate
from eqc.compiler.expand.loads import blocks_of
from eqc.compiler.expand.ragged import with_lengths
from eqc.compiler.expand.specialise import step_tensors
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.loads import Layout
from eqc.compiler.ir.program import Objective, Program
from eqc.grammar.diagnostics import TOO_DEEP, DiagnosticSink, SpecError
from eqc.grammar.formula import PARSER
from eqc.runtime.manifest import Manifest, Request, RequestKind

from .cache import disk_cached
from .loader import Spec
from .manifest_writer import describe

if TYPE_CHECKING:
    from eqc.compiler.driver.decoding import Decoder
    from eqc.compiler.estimation.forms import Form


@contextmanager
def within_limits() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise SpecError(TOO_DEEP) from None


@cache
def load_parser() -> None:
    def packed() -> str:
        return b64encode(zlib.compress(PARSER.saved())).decode()

    PARSER.load(zlib.decompress(b64decode(disk_cached(("parser", lark.__version__), packed))))


def overrides_of(settings: Mapping[str, Any]) -> dict[str, sp.Expr]:
    return {name: sp.Tuple(*x) if isinstance(x, list) else sp.sympify(x) for name, x in settings.items()}


class Build:
    def __init__(self, spec: Spec, settings: Mapping[str, Any], found: Mapping[str, int]) -> None:
        """`found` has the sizes that the data has shown."""
        load_parser()
        self.source, importer = spec.sources()
        sink, self.found = DiagnosticSink(), found
        self._decoders: dict[object, Decoder | None] = {}
        with within_limits():
            read = partial(elaborate, self.source, spec.section, overrides_of(settings), importer)
            self.elaborated: Elaborated = observed("front end", "elaborate", read)
            sink.found += self.elaborated.errors
            if not found:
                try_sizes(self.elaborated.program, sink)
            self.fixed: Program = bind_sizes(self.elaborated.program, found, sink)
            self.layout = self._layout()

    def at(self, found: Mapping[str, int]) -> Build:
        """The same spec at other sizes, without reading it again."""
        if found == self.found:
            return self
        other = copy(self)
        other._decoders = {}
        with within_limits():
            other.found, other.fixed = found, bind_sizes(self.elaborated.program, found, DiagnosticSink())
            other.layout = other._layout()
        return other

    def _layout(self) -> Layout:
        loading = self.elaborated.loading
        blocks, waiting = blocks_of(loading.loads, self.elaborated.program, self.fixed)
        return Layout(blocks, loading.entries, loading.unused, waiting)

    @cached_property
    def objectives(self) -> dict[int, str]:
        step = self.elaborated.program.step
        return {line.statement: s.shown for s in step if isinstance(s, Objective) for line in s.lines[:1]}

    def entry(self, request: Request) -> entry_points.Entry:
        is_ragged = request.ragged and request.kind != RequestKind.FIRST_VALUES
        program = self._with_lengths(request) if is_ragged else self.fixed
        match request.kind:
            case RequestKind.EVALUATE:
                entry = entry_points.evaluation(program, request.names, request.pinned)
            case RequestKind.GRADIENT:
                entry = entry_points.gradient(program, request.names[0], request.names[1:], request.pinned)
            case RequestKind.PULLBACK:
                entry = entry_points.pullback(program, request.names[0], request.names[1:], request.pinned)
            case RequestKind.JACOBIAN | RequestKind.HESSIAN:
                entry = self._derivatives(request, program)
            case RequestKind.FIRST_VALUES:
                entry = entry_points.first_values(program, request.names)
            case RequestKind.STEP | RequestKind.TIMED_STEP:
                entry = entry_points.step(program, self.objectives, request.pinned)
            case RequestKind.DECODE:
                decoder = self._decoder(request)
                assert decoder
                entry = decoder.entry(request.width)
        return replace(entry, graphs=dict(request.graphs), is_data_parallel=request.is_data_parallel)

    def form(self, program: Program | None = None) -> Form:
        """That of the objective, for a fit."""
        from eqc.compiler.estimation.forms import form_of

        with within_limits():
            return form_of(program or self.fixed, *self.target)

    @cached_property
    def target(self) -> tuple[str, list[str]]:
        """What a fit makes least, and by which parameters: those of the `minimize`, or `L` and all of them."""
        objective = next((line for line in self.elaborated.program.step if isinstance(line, Objective)), None)
        params = [t for t in self.fixed.tensors.values() if t.role == Role.PARAM and not t.domain.is_integer]
        chosen = [t.name for t in params if not objective or (t.member_of or t.name) in objective.params]
        return objective.loss if objective else "L", chosen

    def _derivatives(self, request: Request, program: Program) -> entry_points.Entry:
        from eqc.compiler.estimation import entries

        program, params = self.form(program).program, self.target[1]
        by = [name for name in request.names if name in params]
        first = request.names.index(by[0]) if by else 0
        of, more = request.names[:first], request.names[first + len(by) :]
        if request.kind == RequestKind.HESSIAN:
            return entries.hessian(program, of[0], by, request.pinned)
        return entries.jacobians(program, of, by, more, request.pinned)

    def caches(self, request: Request) -> dict[str, tuple[list[int], int]] | None:
        """For decoding: the shape of each, and its axis of positions. None if the equations may not be causal."""
        with within_limits():
            decoder = self._decoder(request)
        return decoder.caches if decoder else None

    def _decoder(self, request: Request) -> Decoder | None:
        from eqc.compiler.driver.decoding import decoder  # it loads the passes, which a check does not need
        from eqc.compiler.driver.pass_manager import LoweringTarget

        if (key := (request.names, request.dtype)) not in self._decoders:
            source, output = request.names
            self._decoders[key] = decoder(self.fixed, source, output, LoweringTarget[request.dtype.upper()])
        return self._decoders[key]

    def _with_lengths(self, request: Request) -> Program:
        program = self.elaborated.program
        names = [name if name in self.fixed.tensors else self.target[0] for name in request.names]
        families = [self.fixed.tensors[name].member_of or name for name in names]
        for size in request.ragged:
            program, refused = with_lengths(program, size)
            if errors := [refused[name] for name in families or step_tensors(program) if name in refused]:
                raise errors[0]
        return bind_sizes(program, self.found, DiagnosticSink())

    def manifest(self) -> Manifest:
        return describe(self.elaborated, self.fixed, list(self.objectives.values()), self.layout)
