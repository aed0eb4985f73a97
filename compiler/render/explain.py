"""An elaborated spec in; each statement as it was read out, with every product and sum in brackets and every range."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.semantic_index import SemanticIndex, StatementNode
from eqc.compiler.elaborate.spec import Elaborated
from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.program import Domain, Objective, Tensor
from eqc.compiler.ir.sizes import Sizes, spell
from eqc.grammar.diagnostics import Span

_DECLARED = (Role.CONST, Role.GIVEN, Role.PARAM, Role.STATE, Role.RANDOM)
_REDUCTIONS = {"sum": "Σ", "prod": "Π"}
_FORMS = {
    "()": "{}", "[]": "{}", "∞": "∞", "^⊙": "({} ^⊙ {})", "sqrt": "√({})", "⊤": "{}ᵀ", "†": "{}⁺", "abs": "|{}|",
    "norm∞": "‖{}‖_∞", "normF": "‖{}‖_F", "dot": "⟨{}, {}⟩", "floor": "⌊{}⌋", "ceil": "⌈{}⌉", "!": "{}!",
    "not": "(not {})", "𝟏": "𝕀[{}]", "count": "|{}|", "even": "({} is even)", "odd": "({} is odd)",
    "T": "{}ᵀ", "-T": "{}⁻ᵀ",
}  # fmt: skip
_INFIX = {"/", "^", "⊙", "⊗", "mod", "=", "≠", "<", "≤", ">", "≥", "∈", "and", "or", "×"}
_PRELUDE_SIGNS = {
    "N_cal": "𝒩",
    "E_bb": "𝔼",
    "I_bb": "𝕀",
    "1_bb": "𝕀",
    "0": "𝟎",
    "1": "𝟏",
    "I": "𝐈",
    "pi": "π",
    "delta": "δ",
}


def explain(elaborated: Elaborated) -> Iterator[tuple[Span, list[str]]]:
    """Each statement's span, with its readings, in the order of the file."""
    index = elaborated.index
    printer = _Printer(index, {line.span: line for line in elaborated.program.step if isinstance(line, Objective)})
    for node in sorted(index.statements, key=lambda node: (node.span.source.name, node.span.start)):
        if lines := [line for reading in node.readings for line in printer.reading(reading)]:
            yield node.span, lines


def reading_of(node: StatementNode, index: SemanticIndex) -> list[str]:
    """That of one declaration, definition or assignment."""
    return [line for reading in node.readings for line in _Printer(index, {}).reading(reading)]


class _Printer:
    def __init__(self, index: SemanticIndex, objectives: Mapping[Span, Objective]) -> None:
        self.index, self.objectives = index, objectives

    def reading(self, reading: t.Reading) -> list[str]:
        """A local name has no line of its own."""
        match reading:
            case t.Declaration(entity=entity) if entity in self.index.declarations:
                return [self.declaration(reading)]
            case t.Definition(entity=entity, piece=piece) if entity in self.index.declarations:
                return self.piece(entity, piece)
            case t.Assignment(target=target, value=value, binders=binders):
                return [f"{self.term(target)} ← {self.term(value)}{self._ranges(binders)}"]
            case t.Optimisation(span=span, rule=Entity() as rule) if span in self.objectives:
                return [self.optimisation(reading, rule, self.objectives[span])]
        return []

    def optimisation(self, reading: t.Optimisation, rule: Entity, objective: Objective) -> str:
        verb = "minimize" if objective.loss == objective.shown else "maximize"
        arguments = ", ".join(f"({formal.key} = {self.term(value)})" for formal, value in reading.arguments)
        called = f"{rule.key}[{arguments}]" if arguments else rule.key
        return f"{verb} {self.term(reading.objective)} over {', '.join(objective.params)} with {called}"

    def declaration(self, reading: t.Declaration) -> str:
        entity, binders, source = reading.entity, reading.binders, reading.value
        tensor = self.index.tensors.get(entity)
        if entity.kind == EntityKind.SIZE:
            value = self.index.sizes.value(self.index.sizes.table[entity.key].symbol)
            return f"size {entity.key}" + (f" = {spell(value)}" if str(value) != entity.key else ", from the data")
        name = entity.key + self._subscript((), (t.Use(binder.span, binder.index) for binder in binders))
        text = f"{entity.kind} {name}: {describe(tensor, self.index.sizes, len(binders)) if tensor else 'scalar'}"
        return (
            text
            + (f" {'~' if reading.is_drawn else '='} {self.term(source)}" if source else "")
            + self._ranges(binders)
        )

    def piece(self, entity: Entity, piece: t.Piece) -> list[str]:
        if isinstance(body := piece.body, t.Solution):
            slope = self.piece(replace(entity, key=f"d{entity.key}/d{body.time.entity.key}"), body.slope)
            start = replace(entity, key=f"{entity.key}[{self.term(body.start)}]")
            return [*slope, *("  from " + line for first in body.initial for line in self.piece(start, first))]
        left = entity.key + self._subscript(piece.examples, piece.at)
        left += f"[{', '.join(formal.key for formal in piece.formals)}]" if piece.formals else ""
        inner = [line for local, pieces in piece.locals for part in pieces for line in self.piece(local, part)]
        return [
            f"{left} = {self.term(piece.body)}{self._ranges(piece.binders)}",
            *("  where " + line for line in inner),
        ]

    def _ranges(self, binders: Iterable[t.Binder]) -> str:
        listed = self._list(binders)
        return f"   for {listed}" if listed else ""

    def _list(self, terms: Iterable[t.Term], between: str = ", ") -> str:
        return between.join(map(self.term, terms))

    def _subscript(self, examples: Iterable[Entity], items: Iterable[t.Term]) -> str:
        parts = [*(example.key for example in examples), *map(self.term, items)]
        return f"_{{{', '.join(parts)}}}" if parts else ""

    def term(self, term: t.Term) -> str:
        match term:
            case t.Number(text=text):
                return text
            case t.Use(entity=entity, items=items, examples=examples):
                return _name(entity) + self._subscript(examples, self.index.subscripts.get(term, items))
            case t.Element(of=of, items=items, examples=examples):
                return f"[{self.term(of)}]{self._subscript(examples, items)}"
            case t.Slice(lo=lo, hi=hi):
                return f"{self.term(lo) if lo else ''}:{self.term(hi) if hi else ''}"
            case t.Call(function=function, items=items, arguments=arguments, primes=primes):
                called = f"[{self._list(arguments)}]" if arguments else ""
                return f"{'∇' * term.nablas}{_name(function)}{'′' * primes}{self._subscript((), items)}{called}"
            case t.Apply():
                return self._applied(term)
            case t.Sum(terms=terms, negated=negated):
                text = " ".join(
                    f"{'−' if minus else '+'} {self.term(x)}" for x, minus in zip(terms, negated, strict=True)
                )
                return f"({text[2:] if text[0] == '+' else '−' + text[2:]})"
            case t.Product(factors=factors):
                return f"({self._list(factors, ' · ')})"
            case t.AfterSum(term=inner):
                return self.term(inner)
            case t.Binder(index=index, set=members):
                axis = self.index.ranges.get(term)
                if isinstance(members, t.Run):
                    return f"{index.key} = {self._list(members.members, ', …, ')}"
                if members and (axis is None or not isinstance(members, t.Limits | t.Listed) or _is_sparse(members)):
                    return f"{index.key} ∈ {self.term(members)}"
                return f"{index.key} ∈ {self.index.sizes.show_range(axis)}" if axis else index.key
            case t.Reduce(operator=operator, binders=binders, conditions=conditions, body=body):
                where = f" : {self._list(conditions)}" if conditions else ""
                return f"{_REDUCTIONS.get(operator, operator)}_{{{self._list(binders)}{where}}}[{self.term(body)}]"
            case t.Cases(values=values, conditions=conditions):
                tests = [f"if {self.term(condition)}" for condition in conditions] + ["otherwise"]
                return "{" + "; ".join(f"{self.term(x)} {test}" for x, test in zip(values, tests, strict=False)) + "}"
            case t.Blocks(rows=rows):
                return f"[{'; '.join(map(self._list, rows))}]"
            case t.Derivative(of=of, by=by):
                return f"(∂{self.term(of)} / ∂{self.term(by)})"
            case t.Integral(lo=lo, hi=hi, variable=variable, body=body):
                return f"∫_{{{variable.key} = {self.term(lo)}..{self.term(hi)}}}[{self.term(body)}]"
            case t.Solve(operator=operator, variable=variable, start=start, body=body):
                return f"{operator}_{{{variable.key} from {self.term(start) if start else 0}}}[{self.term(body)}]"
            case t.Replaced(body=body, names=names, values=values):
                pairs = (f"{self.term(name)} = {self.term(value)}" for name, value in zip(names, values, strict=True))
                return f"({self.term(body)} at {', '.join(pairs)})"
            case t.Listed(members=members, dots=dots):
                return (
                    "{"
                    + (f"{self._list(members[:-1])}, …, {self.term(members[-1])}" if dots else self._list(members))
                    + "}"
                )
            case t.Limits(lo=lo, hi=hi):
                return f"{self.term(lo)}..{self.term(hi)}"
            case t.SetOf(binder=binder, condition=condition):
                return f"{{{self.term(binder)} : {self.term(condition)}}}"
        return term.span.text

    def _applied(self, term: t.Apply) -> str:
        name, parts = term.operator, [self.term(operand) for operand in term.operands]
        if name in ("T", "-T"):
            return f"({parts[0]} ^ {name})" if term in self.index.powers else _FORMS[name].format(parts[0])
        if name in ("list", "row"):
            return f"[{', '.join(parts)}]"
        if name == "group":
            return f"{{{', '.join(parts)}}}"
        if name == "norm":
            return f"‖{parts[0]}‖" + "".join(f"_{order}" for order in parts[1:])
        if name in _INFIX:
            return f"({f' {name} '.join(parts)})" if parts[1:] else parts[0]
        return _FORMS[name].format(*parts) if name in _FORMS else f"{name}[{', '.join(parts)}]"


def _is_sparse(members: t.Term) -> bool:
    return isinstance(members, t.Listed) and (not members.dots or len(members.members) > 2)


def _name(entity: Entity) -> str:
    """The ASCII spelling of a name of the file's, and the sign of one of the language's own."""
    return (
        _PRELUDE_SIGNS.get(entity.key, entity.key)
        if entity.kind in (EntityKind.BUILTIN, EntityKind.CONSTANT)
        else entity.key
    )


def describe(tensor: Tensor, sizes: Sizes, skipped: int = 0) -> str:
    """`100×40 (D_1 × D_0) per example, in [0, 1]`. The first `skipped` axes of a family are shown elsewhere."""
    lengths = [axis.size for axis in tensor.axes[tensor.examples + skipped :]]
    valued, named = ([_factor(show(size), len(lengths)) for size in lengths] for show in (sizes.show, spell))
    shape = " × ".join(named) if named == valued and not "".join(named).isdigit() else "×".join(valued)
    shape = (shape or "scalar") + (f" ({' × '.join(named)})" if named != valued else "")
    members = _members(tensor.domain, sizes) if tensor.role in _DECLARED else ""
    per = ("", " per example", " per pair of examples", " per triple of examples")[tensor.examples]
    return shape + per + (f", in {members}" if members else "")


def _factor(size: str, count: int) -> str:
    outside_scripts = re.sub(r"\{[^{}]*\}", "", size)
    return f"({size})" if count > 1 and re.search(" [-+] ", outside_scripts) else size


def _members(domain: Domain, sizes: Sizes) -> str:
    if domain.kind not in (SetKind.REAL, SetKind.INTEGER):
        return "the simplex" if domain.kind == SetKind.SIMPLEX else domain.kind
    lo, hi = (None if end is None else sizes.show(end) for end in (domain.lo, domain.hi))
    if domain.kind == SetKind.REAL:
        opening = "(" if domain.open_ends[0] or lo is None else "["
        closing = ")" if domain.open_ends[1] or hi is None else "]"
        return f"{opening}{lo or '−∞'}, {hi or '∞'}{closing}" if lo or hi else ""
    if domain.origin == 1:
        return f"[{hi}], stored from 0"
    listed = [sizes.show(member) for member in domain.members] or [end for end in (lo, "…", hi) if end]
    listed = listed[::2] if "…" in listed and (lo, hi) == ("0", "1") else listed
    return "{" + ", ".join(listed) + "}" if lo or hi else "ℤ"
