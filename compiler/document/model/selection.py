"""All that a page offers in; the statements that its comments rest on out, or the questions that the page leaves."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from eqc.compiler.document import ranges
from eqc.compiler.document.page import Page
from eqc.compiler.document.symbols import NOWHERE, Kind, Mention, fence_of, listed, row, walk, word_of
from eqc.compiler.elaborate.names.free_variables import bound_by
from eqc.compiler.elaborate.names.imports import Importer
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, as_symbol, big_operator, label_text, unwrap
from eqc.compiler.ir.program import reachable
from eqc.grammar import syntax as s
from eqc.grammar import typeset
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, Label, Source, Span, SpecError, error_at
from eqc.grammar.keywords import OBJECTIVES, Keyword

from . import words
from .entries import Entry, Offers, clause_of, index_letters, set_of
from .names import Names


def question(message: str, span: Span, answers: Iterable[tuple[str, str]], *others: Label) -> SpecError:
    """Each answer is a case, and the statement that says so."""
    is_tex = not span.source.name.lower().endswith((".md", ".markdown", ".ipynb"))
    hints = (f"{case}, paste  " + (f"% eqc: {text}" if is_tex else f"<!-- eqc: {text} -->") for case, text in answers)
    return error_at(Code.AMBIGUOUS, message, span, *others, *hints)


class Selection:
    def __init__(self, source: Source, importer: Importer, page: Page, section: str) -> None:
        self.page, offers = page, Offers(page, section)
        self.comments, known = offers.comments, [*offers.comments, *offers.definitions]
        first = Names(source, importer, known)
        rest = [entry for entry in (*offers.shapes, *offers.numbers) if not first.introduced(entry)]
        self.names = names = Names(source, importer, [*known, *rest])
        self.shapes = {x: set_of(entry.statement) for entry in offers.shapes if (x := names.introduced(entry))}
        self.offered = defaultdict[Entity, list[Entry]](list)
        """For each name, all that might introduce it."""
        for entry in [*(x for x in offers.comments if x.definition), *offers.definitions, *rest]:
            if (entity := names.introduced(entry)) and not self._is_overridden(entry, entity):
                self.offered[entity].append(entry)
        self._locals = {x: self._locals_of(x) for own in self.offered.values() for x in own}
        inner = {entry for own in self._locals.values() for entry in own}
        roots = [entry for entry in offers.comments if entry not in inner]
        if not any(entry.statement.keyword in (*OBJECTIVES, Keyword.UPDATE) for entry in roots):
            own = (entry for group in self.offered.values() for entry in group if entry not in inner)
            roots += [entry for entry in own if entry.formula and not entry.formula.is_inline and entry.definition]
        self.needed = sorted(reachable(roots, self._needs), key=lambda entry: entry.position)

    def entries(self) -> list[Entry]:
        """Each function with its local definitions."""
        sink, notes = DiagnosticSink(), dict[Entry, tuple[str, ...]]()
        for entry in self.needed:
            with sink.caught():
                notes[entry] = tuple(note for part in self._parts(entry) for note in self._checked(part))
        sink.raise_any()
        return [replace(x, statement=self._whole(x), notes=(*x.notes, *dict.fromkeys(notes[x]))) for x in self.needed]

    # What is needed.

    def _is_overridden(self, entry: Entry, entity: Entity) -> bool:
        """A comment replaces what the page says of a name, but a first value does not replace a recurrence."""
        if entry in self.comments:
            return False
        stated = (x for comment in self.comments for _, x in s.flattened([comment.statement]))
        own = [
            x for x in stated if any(x.span is clause.statement.span for clause in self.names.clauses.get(entity, ()))
        ]
        return any(_piece(statement) == _piece(entry.statement) or entity.is_declared for statement in own)

    def _used(self, statement: s.Statement) -> Iterator[Entry]:
        entities = (self.names.entities.get(name.key) for name in self.names.uses(statement))
        return (entry for entity in entities if entity for entry in self.offered.get(entity, ()))

    def _locals_of(self, function: Entry) -> list[Entry]:
        """The definitions that a function uses, and that use its arguments."""
        if not ((clause := function.definition) and clause.formals):
            return []
        scope = self.names.inside(function.statement)

        def below(entry: Entry) -> list[Entry]:
            used = (self.names.entities.get(name.key) for name in self.names.uses(entry.statement, scope))
            found = (other for entity in used if entity for other in self.offered.get(entity, ()))
            return [x for x in found if (own := x.definition) and not own.formals and (x.formula or function.formula)]

        def is_local(entry: Entry) -> bool:
            uses = (name for x in reachable([entry], below) for name in self.names.uses(x.statement, scope))
            return any(name.key.kind == Kind.FORMAL for name in uses)

        return list(filter(is_local, reachable(below(function), below)))

    def _parts(self, entry: Entry) -> list[Entry]:
        return [entry, *self._locals.get(entry, ())]

    def _whole(self, entry: Entry) -> s.Statement:
        return replace(entry.statement, block=(*entry.statement.block, *(x.statement for x in self._parts(entry)[1:])))

    def _needs(self, entry: Entry) -> list[Entry]:
        return [other for other in self._used(self._whole(entry)) if other not in self._parts(entry)]

    # What is open.

    def _checked(self, entry: Entry) -> Iterator[str]:
        """Yields what the page's words had to settle."""
        if entry.statement.keyword == Keyword.SIZE and entry not in self.comments:
            self._require_value(entry)
        self._require_first_values(entry)
        if entry.formula is None:
            return
        self._require_only(entry)
        if entry.statement.keyword == Keyword.GIVEN:
            raise self._unexplained(entry)
        if entry.statement.keyword == Keyword.PARAM:
            self._require_range(entry)
        if entry.definition:
            _require_readable(entry)
            self._require_same_examples(entry)
            yield from self._logistic(entry)

    def _require_value(self, size: Entry) -> None:
        inputs = (x for comment in self.comments for _, x in s.flattened([comment.statement]))
        is_of_data = any(size in self._used(x) for x in inputs if x.keyword == Keyword.GIVEN)
        if not (is_of_data or isinstance(size.statement.items[0], s.Chain)):
            name = typeset.compact(size.head)
            raise question(f"nothing gives the size {name} a value", size.span, [("for 32", f"size {name} = 32")])

    def _require_only(self, entry: Entry) -> None:
        entity = self.names.introduced(entry)
        rivals = [x for x in self.offered[entity] if _piece(x.statement) == _piece(entry.statement)] if entity else []
        forms = {x.statement: x for x in reversed(rivals) if x.formula}
        if len(forms) > 1 and entry is rivals[0]:
            others = [x for x in reversed(forms.values()) if x.statement != entry.statement]
            answers = [(f"for line {x.span.line}", x.lines[0]) for x in (entry, *others)]
            message = f"the page says more than one thing of {typeset.compact(entry.head)}"
            raise question(message, entry.span, answers, *(Label(x.span, "and this") for x in others))

    def _unexplained(self, shape: Entry) -> SpecError:
        name, members = typeset.compact(shape.head), typeset.compact(set_of(shape.statement))
        stated = f"{name} \\in {members}{self._missing_range(shape)}"
        answers = ("if it is learned", f"param {stated}"), ("if it is data", f"given {stated}")
        message = f"nothing says whether {name} is data or is learned"
        return question(message, shape.span, [*answers, ("if it is made of others", f"{name} = …")])

    def _require_range(self, shape: Entry) -> None:
        """The t of `W_t` would be a label, and so all steps would share one W."""
        if not shape.statement.quantifiers and (missing := self._missing_range(shape)):
            message = f"nothing says how many members {typeset.compact(shape.head)} has"
            raise question(message, shape.span, [("for 4 of them", shape.lines[0] + missing)])

    def _missing_range(self, shape: Entry) -> str:
        """For a letter of its name that a definition which uses it runs over."""
        if shape.statement.quantifiers:
            return f" \\quad {', '.join(map(typeset.compact, shape.statement.quantifiers))}"
        clauses = (clause for own in self.names.clauses.values() for clause in own)
        indices = [clause.indices for clause in clauses if clause.indices and shape in self._used(clause.statement)]
        running = {x.stem for own in indices for node in walk(own) if (x := as_symbol(node))}
        letters = running & index_letters(symbol) if (symbol := as_symbol(shape.head)) else set()
        spelled = sorted(typeset.compact(s.Glyph(NOWHERE, letter.text)) for letter in letters)
        return f" \\quad {', '.join(spelled)} \\in \\{{1, \\dots, 4\\}}" if spelled else ""

    def _require_same_examples(self, entry: Entry) -> None:
        """The letter that a comment gives the examples may run over something else on the page."""
        scope = self.names.scope
        count = next((x.key for x in self.names.keys if x.kind == EntityKind.COUNT), "")
        quantified = (x.operands[0] for x in entry.statement.quantifiers if isinstance(x, s.Chain))
        ends = {letter: _end(entry.statement.quantifiers) for letter in quantified}
        for sign in (x for x in walk(entry.statement) if isinstance(x, s.Scripted) and big_operator(x)):
            ends |= dict.fromkeys(bound_by(sign.sub) if sign.sub else (), label_text(sign.sup) if sign.sup else None)
        for letter, end in ends.items():
            if (example := scope.example(letter)) and end != count.replace("_", ""):
                message = f"nothing says that this {example.key} runs over the examples"
                hint = f"if it does not, give the examples another letter than {example.key}"
                error = question(message, entry.span, [("if it does", entry.lines[0])]).diagnostics[0]
                raise SpecError(replace(error, hints=(*error.hints, hint)))

    def _require_first_values(self, entry: Entry) -> None:
        """A page seldom says where a recurrence starts."""
        entity = self.names.introduced(entry) if entry.definition else None
        if not entity or len(self.names.clauses.get(entity, ())) != len(self.offered[entity]):
            return
        if any(_piece(other.statement) for other in self.offered[entity]) or not entry.formula:
            return
        key, behind = self.names.keys[entity], reachable([entry], self._needs)
        uses = (name for other in behind for name in self.names.uses(other.statement) if name.key == key)
        if earlier := next((name for name in uses if key.family == 1 and _goes_back(name)), None):
            first = typeset.compact(_at_zero(earlier))
            answer = "for zeros", f"{first} = " + ("\\mathbf{0}" if key.bold or entity in self.shapes else "0")
            raise question(f"nothing gives the first value {first}", earlier.span, [answer])

    def _logistic(self, entry: Entry) -> Iterator[str]:
        """The language's σ is that, and a page's may be any activation."""
        assert entry.formula
        whole = self.names.read(entry.statement, self.names.inside(entry.statement))
        if sigma := next((x for x in walk(whole) if isinstance(x, s.Glyph) and word_of(x) == "sigma"), None):
            if not words.is_logistic(self.page, entry.formula):
                cases = ("for the logistic function", "sig"), ("for the rectifier", "ReLU")
                answers = [(case, f"\\sigma(z) = \\operatorname{{{name}}}(z)") for case, name in cases]
                raise question("nothing says which function σ is", sigma.span, answers)
            yield "σ is the logistic function, as the page says"


def _piece(statement: s.Statement) -> tuple[str | None, ...]:
    """The numbers below the name that it defines. A first value has some, and a general member has none."""
    items: Sequence[s.Node] = clause.symbol.sub if (clause := clause_of(statement)) else ()
    return tuple(label_text(item) for item in items if isinstance(unwrap(item), s.Number))


def _require_readable(entry: Entry) -> None:
    formula, clause = entry.formula, entry.definition
    assert formula
    assert clause
    again = [("to state it anew", f"{typeset.compact(entry.head)} = …")]
    for member in formula.members:
        if member.error and clause.value == row():
            raise SpecError(member.error)
        if member.assumed and member.node in (entry.head, clause.value):
            raise question(f"this can be read only if {member.assumed[0]}", member.span, again)
    if formula.unread_condition:
        raise question(f'the condition "{formula.unread_condition}" is not understood', formula.span, again)


def _end(quantifiers: Sequence[s.Node]) -> str | None:
    """The last member of their last range."""
    lists = [node.items for node in walk(quantifiers) if isinstance(node, s.List)]
    return label_text((lists[0] if lists else quantifiers)[-1])


def _goes_back(name: Mention) -> bool:
    shift = ranges.shifted(name.indices[0]) if name.indices else None
    return shift is not None and shift[0] is not None and shift[1] < 0


def _at_zero(name: Mention) -> s.Node:
    """With 0 for the index that goes back."""
    written = name.written
    assert isinstance(written, s.Scripted)
    zero = listed(s.Number(NOWHERE, "0"))
    if written.sup and (fence := fence_of(unwrap(written.sup))):
        return replace(written, sup=listed(replace(fence, body=zero)))
    return replace(written, sub=zero, sup=None if name.power else written.sup)
