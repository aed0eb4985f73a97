"""Prints each statement as it was read: every product and sum in brackets, and every index with its range."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...grammar.diagnostics import Span
from ..elaborate import terms as t
from ..elaborate.collect import DECLARATIONS, Clause
from ..elaborate.declarations import read_source
from ..elaborate.names import Entity
from ..elaborate.spec import Elaborated
from ..elaborate.values import Work
from ..program import Objective, Tensor
from ..sizes import Sizes

_REDUCTIONS = {"sum": "Σ", "prod": "Π"}
_FORMS = {
    "()": "{}", "[]": "{}", "∞": "∞", "^⊙": "({} ^⊙ {})", "sqrt": "√({})", "⊤": "{}ᵀ", "†": "{}⁺", "abs": "|{}|",
    "norm∞": "‖{}‖_∞", "normF": "‖{}‖_F", "dot": "⟨{}, {}⟩", "floor": "⌊{}⌋", "ceil": "⌈{}⌉", "!": "{}!",
    "not": "(not {})", "count": "|{}|", "even": "({} is even)", "odd": "({} is odd)",
}  # fmt: skip
_INFIX = {"/", "^", "⊙", "mod", "=", "≠", "<", "≤", ">", "≥", "∈", "and", "or"}


def explain(elaborated: Elaborated) -> Iterator[tuple[Span, list[str]]]:
    """Each statement's place, with its readings, in the order of the file."""
    printer, found = _Printer(elaborated.work), dict[Span, list[str]]()
    for entity, clauses in elaborated.names.clauses.items():
        if entity.kind in DECLARATIONS:
            found.setdefault(clauses[0].statement.span, []).append(printer.declaration(entity, clauses[0]))
        elif entity.kind in ("defined", "function", "set"):
            for clause, piece in zip(clauses, elaborated.work.pieces(entity), strict=True):
                found.setdefault(clause.statement.span, []).extend(printer.piece(entity, piece))
    for span, terms in elaborated.work.readings.items():
        found.setdefault(span, []).append(printer.assignment(terms))
    for statement in elaborated.program.step:
        if isinstance(statement, Objective):
            verb = "minimize" if statement.loss == statement.shown else "maximize"
            found[statement.span] = [f"{verb} {found[statement.span][0]} over {', '.join(statement.params)}"]
    own = {span: lines for span, lines in found.items() if span.source.name != "prelude.eq"}
    yield from sorted(own.items(), key=lambda item: (item[0].source.name, item[0].start))


class _Printer:
    def __init__(self, work: Work) -> None:
        self.work = work

    def declaration(self, entity: Entity, clause: Clause) -> str:
        binders, _, source = read_source(clause)
        tensor = self.work.tensors.get(entity.key)
        if entity.kind == "size":
            value = self.work.sizes.value(self.work.size_table[entity.key].symbol)
            return f"size {entity.key} = {value}" if str(value) != entity.key else f"size {entity.key}, from the data"
        text = f"{entity.kind} {entity.key}: {shape_of(tensor, self.work.sizes) if tensor else 'scalar'}"
        return (
            text
            + (f" {'~' if clause.distribution else '='} {self.term(source)}" if source else "")
            + self._ranges(binders)
        )

    def piece(self, entity: Entity, piece: t.Piece) -> list[str]:
        left = entity.key + self._subscript(piece.examples, piece.at)
        left += f"[{', '.join(formal.key for formal in piece.formals)}]" if piece.formals else ""
        inner = [line for local, pieces in piece.locals for part in pieces for line in self.piece(local, part)]
        return [
            f"{left} = {self.term(piece.body)}{self._ranges(piece.binders)}",
            *("  where " + line for line in inner),
        ]

    def assignment(self, terms: tuple[t.Term, ...]) -> str:
        binders = [term for term in terms if isinstance(term, t.Binder)]
        return " ← ".join(self.term(term) for term in terms if term not in binders) + self._ranges(binders)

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
            case t.Use(entity=entity, items=items, examples=examples, joined=joined):
                return entity.key + self._subscript(
                    examples, [joined] if joined and entity in self.work.strided else items
                )
            case t.Element(of=of, items=items, examples=examples):
                return f"[{self.term(of)}]{self._subscript(examples, items)}"
            case t.Slice(lo=lo, hi=hi):
                return f"{self.term(lo) if lo else ''}:{self.term(hi) if hi else ''}"
            case t.Call(function=function, items=items, arguments=arguments, primes=primes):
                return f"{function.key}{'′' * primes}{self._subscript((), items)}[{self._list(arguments)}]"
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
                axis = self.work.ranges.get(term)
                if members and (axis is None or not isinstance(members, t.Limits | t.Listed) or _is_sparse(members)):
                    return f"{index.key} ∈ {self.term(members)}"
                return f"{index.key} ∈ {self.work.sizes.show_range(axis)}" if axis else index.key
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
            return f"({parts[0]} ^ {name})" if term in self.work.powers else parts[0] + "⁻" * (name == "-T") + "ᵀ"
        if name == "norm":
            return f"‖{parts[0]}‖" + "".join(f"_{order}" for order in parts[1:])
        if name in _INFIX:
            return f"({f' {name} '.join(parts)})" if parts[1:] else parts[0]
        return _FORMS[name].format(*parts) if name in _FORMS else f"{name}[{', '.join(parts)}]"


def _is_sparse(members: t.Term) -> bool:
    return isinstance(members, t.Listed) and (not members.dots or len(members.members) > 2)


def shape_of(tensor: Tensor, sizes: Sizes) -> str:
    shape = sizes.show_shape(tensor.axes[tensor.examples :]) or "scalar"
    return shape + ("", " per example", " per pair of examples", " per triple of examples")[tensor.examples]
