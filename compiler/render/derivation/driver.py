"""A spec's text in, its backward pass out as text. Also the right value of a derivative that a claim got wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqc.compiler.autodiff.reverse import requests
from eqc.compiler.elaborate.formulas import of_claim, of_spec
from eqc.compiler.elaborate.mode import UnavailableInMode
from eqc.compiler.elaborate.names.imports import Importer
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.ir.expr import ZERO, reads
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Builder, Equation, Objective, Program, indices, reachable
from eqc.compiler.ir.sizes import Sizes
from eqc.compiler.ir.theory import Claim, Side
from eqc.compiler.ir.traversal import substitute
from eqc.compiler.render.derivation.formulas.selection import Selection
from eqc.compiler.render.derivation.layout.lines import Page
from eqc.compiler.render.derivation.layout.names import Spelling
from eqc.compiler.render.derivation.layout.printers import Latex, Text
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Diagnostic, Source, SpecError, did_you_mean
from eqc.grammar.syntax import Statement

from .backward import Passes
from .expectations import for_one_draw
from .layout import layout_tree

FORMATS = ("unicode", "latex", "eq")


def derive(source: Source, section: str, importer: Importer, of: str, wrt: Sequence[str], form: str) -> str:
    """`of` and `wrt` are ASCII spellings. Without them, each objective is differentiated by its own parameters."""
    try:
        formulas, stated = of_spec(source, section, importer, with_objectives=not of)
        spelling = Spelling(formulas)
        objectives = _objectives(stated, spelling, of, wrt)
    except UnavailableInMode as error:
        message = "derive has no formula for an extremum, a fixed point, a differential equation or a tensor's integral"
        raise SpecError(replace(error.diagnostics[0], message=message, hints=())) from None
    program, blocks = _without_zero_sizes(formulas.program), []
    for loss, by in objectives:
        passes = for_one_draw(program, loss, by, formulas.laws)
        passes.answer_requests(by)
        named = _named(passes, spelling)
        roots = passes.gradients(loss, by, named)
        selection = Selection(passes, named, _library(spelling))
        exact = () if loss in named else passes.program.ancestors([loss])
        selection.choose(roots, exact)
        page = Page(selection, roots, spelling, form == "eq")
        blocks.append(list(page.printed(page.parts)))
    if form == "eq":
        return "".join(map(_as_claims, blocks))
    return "\n".join(_as_latex(lines) if form == "latex" else _as_text(lines, spelling) for lines in blocks)


def derived(
    source: Source, importer: Importer, layers: Sequence[Sequence[Statement]], claim: Claim, link: int
) -> list[str]:
    """Lines of terminal text with the true value of the first side of a link that holds a derivative, or none."""
    try:
        formulas, claim = of_claim(source, layers, importer, claim)
        sides = {"left side": claim.links[link].left, "right side": claim.links[link].right}
        found = (list(_side(label, side, claim, Spelling(formulas))) for label, side in sides.items())
        return next(filter(None, found), [])
    except SpecError:
        return []


def _side(label: str, side: Side, claim: Claim, spelling: Spelling) -> Iterator[str]:
    builder = Builder(_without_zero_sizes(spelling.formulas.program))
    own = reachable(
        (read.name for read in reads(side.body)), lambda name: builder.base.sources(name) if "." in name else []
    )
    if not any(request.tensor in own for request in requests(builder.base)):
        return
    root = builder.declare("side", (*claim.loops, *side.axes), side.span)
    builder.equations.append(Equation(root.name, indices(root.axes), root.axes, side.body, guard=claim.guard))
    passes = Passes.of(builder.program(), [root.name])
    passes.answer_requests(shown=True)
    named = _named(passes, spelling)
    passes.adjoints |= set(passes.program.descendants(passes.adjoints)) - named | {root.name}
    selection = Selection(passes, named, _library(spelling))
    selection.choose([root.name], closed=True)
    page = Page(selection, [root.name], spelling)
    line = page.value(root.name, layout_tree.Sign(label), len(side.axes), side.row, claim.guard)
    needed = reachable([root.name], lambda name: [] if name in page.leaves.derivatives else page.needs(name))
    used = {
        x.name
        for name in needed
        if name in passes.derivatives
        for x in (passes.derivatives[name].of, passes.derivatives[name].by)
    }
    defined = reachable([*needed, *used], lambda name: page.needs(name) if name in page.leaves.invented else [])
    lines = [line, *page.printed({name for name in defined if name in page.leaves.invented})]
    yield from (("where " if k else "") + text for k, text in enumerate(_as_text(lines, spelling).splitlines()))


def _without_zero_sizes(program: Program) -> Program:
    """Sizes are taken to be at least 1, so one that comes to 0 is put in."""
    sizes = Sizes(program.sizes)
    zeros = {size.symbol: ZERO for size in program.sizes.values() if sizes.value(size.symbol) == 0}
    tensors = {
        name: replace(tensor, axes=tuple(axis.map(lambda end: substitute(end, zeros)) for axis in tensor.axes))
        for name, tensor in program.tensors.items()
    }
    return Program(tensors, tuple(equation.substitute(zeros) for equation in program.equations), program.sizes)


def _named(passes: Passes, spelling: Spelling) -> set[str]:
    return {name for name, tensor in passes.program.tensors.items() if name in spelling.entities or tensor.is_input}


def _library(spelling: Spelling) -> set[str]:
    functions = (entity for entity in spelling.visible if entity.kind == EntityKind.FUNCTION and entity.span)
    return {f.key for f in functions if f.span and f.span.source is not spelling.source and spelling.is_mapped(f)}


def _objectives(
    stated: Sequence[Objective], spelling: Spelling, of: str, wrt: Sequence[str]
) -> list[tuple[str, list[str]]]:
    program, unavailable = spelling.formulas.program, spelling.formulas.unavailable
    tensors = {name: program.tensors[name] for name in spelling.entities if name in program.tensors}
    for name in (*filter(None, [of]), *wrt):
        if name in unavailable:
            raise unavailable[name]
        if name not in tensors:
            hint = did_you_mean(name, tensors) or "`eqc check` lists the names"
            raise SpecError(Diagnostic(Code.USAGE, f"there is no tensor {name}", hints=(hint,)))
        if name in wrt and tensors[name].domain.is_integer:
            raise SpecError(
                Diagnostic(Code.DERIVATIVE, f"{name} takes only whole values, so nothing has a derivative by it")
            )
    found: dict[str, list[str]] = {}
    for objective in stated:
        found.setdefault(objective.shown, []).extend(objective.params)
    if not (found or of) and "L" in unavailable:
        raise unavailable["L"]
    if not found and (of or "L") not in tensors:
        hint = "name the value to differentiate with --of"
        raise SpecError(Diagnostic(Code.OBJECTIVE, "the spec has no objective, and no L", hints=(hint,)))
    declared = (tensors[entity.key] for entity in spelling.formulas.clauses if entity.key in tensors)
    params = [tensor.name for tensor in declared if tensor.role == Role.PARAM and not tensor.domain.is_integer]
    if not (wrt or params):
        raise SpecError(
            Diagnostic(
                Code.OBJECTIVE, "the spec has no parameters", hints=("name what to differentiate by with --wrt",)
            )
        )
    found = found or {of or "L": params}
    return [(loss, list(dict.fromkeys(wrt)) or [p for p in params if p in own]) for loss, own in found.items()]


def _as_text(lines: Sequence[layout_tree.Line], spelling: Spelling) -> str:
    stems = [entity.name.stem for entity in spelling.entities.values() if entity.bold and entity.key.endswith("_bold")]
    show = Text(stems)
    rows = [(show(line.left), show(line.right), ", ".join(map(show, _essential(line)))) for line in lines]
    return "".join(_quantified(f"{left} = {right}", "    ", where) + "\n" for left, right, where in rows)


def _quantified(equation: str, gap: str, where: str) -> str:
    return equation + gap + where if where else equation


def _essential(line: layout_tree.Line) -> Iterator[layout_tree.Quantifier]:
    return (quantifier for quantifier in line.quantifiers if quantifier.essential)


def _as_latex(lines: Sequence[layout_tree.Line]) -> str:
    show, rows = Latex(), []
    for line in lines:
        where = ", ".join(map(show, _essential(line)))
        rows.append(_quantified(f"{show(line.left)} &= {show(line.right)}", r" \qquad ", where))
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}\n"


def _as_claims(lines: Sequence[layout_tree.Line]) -> str:
    show, rows = Latex(), ["% The backward pass."]
    for line in lines:
        where = ", ".join(map(show, line.quantifiers))
        equation = _quantified(f"{show(line.left)} = {show(line.right)}", r" \quad ", where)
        rows.append(equation if line.defines else f"claim {equation}")
    return "\n".join(rows) + "\n"
