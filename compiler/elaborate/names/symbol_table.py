"""Statements to a table of names. This is where a letter in a script becomes a label or an index."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, Edit, Fix, Label, did_you_mean, error_at, part_of, two_readings
from eqc.grammar.keywords import DECLARATIONS, DEFINITIONS, KEYWORDS, Keyword

from . import random_variables as variables
from .clause import Clause
from .differential_equations import differentiated, with_initial_values
from .free_variables import mentions
from .quantifiers import Quantifier, count_of, read_quantifiers, without_loops
from .scopes import (
    MUTABLE,
    SIZES,
    Entity,
    EntityKind,
    Name,
    Pattern,
    Scope,
    Stem,
    Symbol,
    as_symbol,
    label_text,
    script_items,
    unwrap,
)
from .scopes import superscript_items as above
from .variables import is_tuple, parts_of

_FORMS = {
    Keyword.SIZE: "for example: size D = 8",
    Keyword.CONST: r"for example: const \alpha = 0.1",
    Keyword.GIVEN: r"an input has only a set: given x \in \mathbb{R}^D; what is drawn is `random`",
    **dict.fromkeys((Keyword.PARAM, Keyword.STATE, Keyword.RANDOM), r"the set comes first, and then = or \sim"),
}


@dataclass
class Collection:
    clauses: dict[Entity, list[Clause]] = field(default_factory=dict)
    actions: list[tuple[s.Statement, tuple[Quantifier, ...]]] = field(default_factory=list)
    """The statements that introduce no name, in the file's order."""


def collect(statements: Iterable[s.Statement], scope: Scope, sink: DiagnosticSink) -> Collection:
    """Add the statements' names to `scope`."""
    found, definitions = Collection(), list[Clause]()
    flat = list(without_loops(statements, (), sink))
    for statement, quantifiers in sorted(flat, key=lambda pair: pair[0].keyword != Keyword.EXAMPLES):
        with sink.caught():
            if statement.keyword == Keyword.EXAMPLES:
                _declare_examples(statement, scope)
            elif statement.keyword in DECLARATIONS:
                for clause in declaration_clauses(statement, quantifiers, scope):
                    declare(clause, found)
            elif statement.keyword in DEFINITIONS:
                definitions.append(definition_clause(statement, quantifiers, scope))
            else:
                scope.layout = statement.words if statement.keyword == Keyword.LAYOUT else scope.layout
                found.actions.append((statement, quantifiers))
    _define_all(_without_densities(with_initial_values(definitions, sink), found, sink), scope, found, sink)
    spellings: dict[str, Entity] = {}
    light = {entity.name for entity in found.clauses if not entity.bold}
    for entity in found.clauses:
        if entity.bold and entity.name in light:
            entity.key += "_bold"
        with sink.caught():
            _refuse_example_inside_word(entity, found.clauses[entity][0].symbol)
            first = spellings.setdefault(entity.key, entity)
            if first is not entity and entity.span and first.span:
                raise error_at(
                    Code.DUPLICATE_NAME,
                    f"two names are spelled {entity.key} outside the file",
                    entity.span,
                    Label(first.span),
                )
    return found


def _refuse_example_inside_word(entity: Entity, symbol: Symbol) -> None:
    """The i of `x_{train}` would be the example index."""
    word = "".join(item.span.text for item in symbol.sub)
    spelled_out = word.isalpha() and word in symbol.span.text and len("".join(filter(None, entity.name.sub))) > 1
    if spelled_out and entity.examples and not entity.example_above:
        letter = entity.examples[0].key
        raise two_readings(
            f"{word} could be a word, or hold the example index {letter}",
            symbol.span,
            f"\\text{{{word}}} for the word",
            f"{letter}, \\text{{{word.replace(letter, '')}}} for the index and a label",
        )


def _declare_examples(statement: s.Statement, scope: Scope) -> None:
    quantifiers = read_quantifiers(statement.items) if any(isinstance(x, s.Chain) for x in statement.items) else []
    if len(quantifiers) != 1 or (count := count_of(quantifiers[0].set)) is None:
        raise error_at(
            Code.DECLARATION,
            "this must name an index and a count",
            statement.span,
            "write examples i \\in \\{1, \\dots, I\\}",
        )
    letter = quantifiers[0].letter
    earlier = next((entity.span for entity in scope.declared() if entity.kind == EntityKind.EXAMPLE), None)
    if earlier and earlier.source is statement.span.source:
        raise error_at(Code.DECLARATION, "there is one example index", statement.span, Label(earlier, "and this is it"))
    for primes in range(3):
        scope.add(Entity(Name(replace(letter.stem, primes=primes)), EntityKind.EXAMPLE, letter.span))
    scope.add(Entity(Name(count.stem, _pattern(count.sub, [False] * len(count.sub))), EntityKind.COUNT, count.span))


def declaration_clauses(statement: s.Statement, quantifiers: tuple[Quantifier, ...], scope: Scope) -> list[Clause]:
    clauses, waiting = list[Clause](), list[Symbol]()
    numbers = statement.keyword in (Keyword.SIZE, Keyword.CONST)
    for item in statement.items:
        head, parts = item, dict[str, s.Node]()
        if isinstance(item, s.Colon) and item.left and item.right:
            head, parts = item.left, {"∈": item.right}
        elif isinstance(item, s.Chain):
            head = item.operands[0]
            for relation, operand in zip(item.relations, item.operands[1:], strict=True):
                of_given = ["=", "∈"] if variables.declared(head) else ["∈"]
                allowed = ["="] if numbers else of_given if statement.keyword == Keyword.GIVEN else ["∈", "=", "∼"]
                if relation.text not in allowed or relation.text in parts or {"=", "∼"} & set(parts):
                    raise error_at(
                        Code.DECLARATION,
                        f"{relation.span.text} cannot stand here in a `{statement.keyword}`",
                        relation.span,
                        _FORMS[statement.keyword],
                    )
                parts[relation.text] = operand
        if statement.keyword == Keyword.GIVEN and (written := variables.declared(head)):
            if "∈" in parts or waiting:
                raise error_at(
                    Code.DISTRIBUTION, "a distribution stands alone, without a set", item.span, variables.EXAMPLE
                )
            letter, name, listed = written
            clauses.append(Clause(statement, quantifiers, letter, scope, parts.get("="), head=name, variables=listed))
            continue
        if (symbol := as_symbol(head)) is None:
            raise error_at(Code.DECLARATION, f"`{statement.keyword}` expects a name here", head.span)
        waiting.append(symbol)
        if parts or numbers or item is statement.items[-1]:
            shared = (scope, parts.get("="), parts.get("∈"), parts.get("∼"))
            clauses += [Clause(statement, quantifiers, symbol, *shared) for symbol in waiting]
            waiting = []
    return clauses


def declare(clause: Clause, found: Collection) -> Entity:
    keyword = clause.statement.keyword
    quantified = {quantifier.letter.stem for quantifier in clause.quantifiers}

    def is_index(item: s.Node) -> bool:
        letter = as_symbol(item)
        per_example = keyword in (Keyword.GIVEN, Keyword.RANDOM) and clause.scope.example(item)
        return bool(letter and letter.is_letter and (letter.stem in quantified or per_example))

    members = unwrap(clause.set) if clause.set else None
    maps = keyword == Keyword.GIVEN and isinstance(members, s.Chain) and members.relations[0].text == "→"
    kind = EntityKind.DISTRIBUTION if clause.variables else EntityKind.UNSPECIFIED if maps else EntityKind(keyword)
    entity, clause = _named(clause, kind, list(map(is_index, _items(clause))))
    entity.head, entity.factors = clause.head, (clause.variables,) if clause.variables else ()
    entity.letters = frozenset(quantified)
    listed = isinstance(unwrap(clause.value or clause.statement), s.Fenced)
    single = isinstance(members, s.Glyph | s.Fenced) or (keyword in (Keyword.SIZE, Keyword.CONST) and not listed)
    entity.is_scalar = single and not _axes(clause)
    entity.is_integer = isinstance(members, s.Glyph) and members.text in ("N", "Z")
    entity.is_integer |= isinstance(members, s.Fenced) and (members.opening == "\\{" or not members.body.separators)
    for other in clause.scope.entities.get(entity.name.stem, ()):
        if other.name == entity.name and other.bold == entity.bold and other.span and entity.span:
            if other.kind == EntityKind.COUNT and keyword == Keyword.SIZE and not clause.value:
                return other
            if other.factors and entity.factors:
                other.factors += entity.factors
                other.letters |= entity.letters
                found.clauses[other].append(clause)
                return other
            raise error_at(
                Code.DUPLICATE_NAME,
                f"{entity.key} is declared twice",
                entity.span,
                Label(other.span, "first declared here"),
            )
    found.clauses[clause.scope.add(entity)] = [clause]
    return entity


def _without_densities(definitions: list[Clause], found: Collection, sink: DiagnosticSink) -> list[Clause]:
    """Declare the definitions that are factors of a distribution, or tuples of its variables, and give the others."""
    factors = [_as_factor(clause) for clause in definitions]
    heads = Counter(factor.head for factor in factors if factor)
    barred = [factor for factor in factors if factor and factor.variables and "|" in factor.variables.separators]
    names = {factor.head for factor in barred if heads[factor.head] > 1 or _is_repeated(factor)}
    names |= {entity.head for entity in found.clauses if entity.factors}
    stems, rest = {symbol.stem for name in names if name and (symbol := as_symbol(name))}, list[Clause]()
    tuples = [clause for clause in definitions if names and clause.formals is None and is_tuple(clause.value)]
    for clause, factor in zip(definitions, factors, strict=True):
        is_of_tuple = any(x.span.text == other.symbol.span.text for x in clause.formals or () for other in tuples)
        with sink.caught():
            if factor and (factor.head in names or (clause.symbol.stem in stems and (factor in barred or is_of_tuple))):
                declare(factor, found)
            elif clause in tuples and isinstance(fence := unwrap(clause.value or clause.statement), s.Fenced):
                entity = _named(
                    replace(clause, formals=fence.body.items), EntityKind.TUPLE, [False] * len(_items(clause))
                )[0]
                _add_piece(entity, clause, found.clauses)
            else:
                rest.append(clause)
    return rest


def _as_factor(clause: Clause) -> Clause | None:
    chain = clause.statement.items[0]
    written = (
        variables.declared(chain.operands[0]) if isinstance(chain, s.Chain) and not clause.statement.block else None
    )
    return replace(clause, formals=None, head=written[1], variables=written[2]) if written else None


def _is_repeated(factor: Clause) -> bool:
    """Do its variables run along a quantifier, as no function's arguments do?"""
    below = (item for x in getattr(factor.variables, "items", ()) if (name := as_symbol(x)) for item in name.sub)
    return any(variables.shows(item, quantifier.node) for item in below for quantifier in factor.quantifiers)


def definition_clause(statement: s.Statement, quantifiers: tuple[Quantifier, ...], scope: Scope) -> Clause:
    first, value = statement.items[0], None
    if statement.items[1:]:
        raise error_at(Code.DEFINITION, "a line holds one definition", statement.items[1].span, "start a new line here")
    if statement.keyword != Keyword.RULE:
        if not isinstance(first, s.Chain) or first.relations[0].text != "=":
            hints = _meant_for(statement, first)
            raise error_at(Code.DEFINITION, "this is not a definition or a declaration", statement.span, *hints)
        if first.relations[1:]:
            raise error_at(
                Code.DEFINITION,
                "a definition has one =",
                first.relations[1].span,
                "state the rest of the chain as a `claim`",
            )
        first, value = first.operands
    formals, outer = None, tuple[s.Node, ...]()
    first, time, order = differentiated(first)
    match unwrap(first):
        case s.Scripted(base=s.Fenced(opening="(" | "[", body=body), sub=sub, sup=None, primes=0):
            first, outer = body, script_items(sub)
        case s.Row(items=(head, s.Scripted(base=s.Fenced() as fence, sub=sub, sup=None, primes=0))):
            first, outer = s.Row(first.span, (head, fence)), script_items(sub)
    match unwrap(first):
        case s.Row(items=(head, s.Fenced(opening="(" | "[" | "\\{", body=body))):
            first, formals = head, body.items
    if (symbol := as_symbol(first)) is None:
        raise error_at(
            Code.DEFINITION,
            "the left side of a definition must be one name",
            first.span,
            "to state a fact, write `claim`",
        )
    if time and formals and [x.span.text for x in formals] != [time.span.text]:
        hint = f"for an initial value, write {symbol.span.text}'(0) = …"
        raise error_at(Code.DEFINITION, f"this must be a function of {time.span.text} alone", first.span, hint)
    formals = (time,) if time else formals
    return Clause(statement, quantifiers, symbol, scope, value, formals=formals, outer=outer, order=order)


def _meant_for(statement: s.Statement, first: s.Node) -> list[str]:
    """How to write a line that has no keyword and no =."""
    signs = [relation.text for relation in first.relations] if isinstance(first, s.Chain) else []
    word, start = statement.span.text.split()[0], replace(statement.span, end=statement.span.start)
    if keyword := did_you_mean(word, KEYWORDS, at=part_of(statement.span, word)):
        return [keyword]
    if signs[:1] == ["←"]:
        return ["\\leftarrow belongs in an `update:` or a `rule` block"]
    if not (isinstance(first, s.Chain) and signs[0] in "∈∼" and (name := as_symbol(first.operands[0]))):
        return ["a definition is name = value", *(["to state a fact, write `claim`"] if signs else [])]
    if "∼" not in signs:
        senses = {"given": "for an input", "param": "for what is learned"}
        return [Fix(f"write {x} {statement.span.text} {sense}", Edit(start, f"{x} ")) for x, sense in senses.items()]
    members = "" if "∈" in signs else " \\in \\mathbb{R}"
    rest = replace(statement.span, start=name.span.end)
    senses = {"random": "for a new draw in every evaluation", "param": "for what is learned, and starts as a draw"}
    return [
        Fix(
            f"write {keyword} {name.span.text}{members} {rest.text} {sense}",
            Edit(name.span, f"{keyword} {name.span.text}{members}"),
        )
        for keyword, sense in senses.items()
    ]


def _items(clause: Clause) -> tuple[s.Node, ...]:
    return (*(above(clause.symbol.sup)[0] if clause.symbol.sup else ()), *clause.symbol.sub)


def _pattern(items: Iterable[s.Node], flags: list[bool]) -> Pattern:
    pattern: list[str | None] = []
    for item, is_index in zip(items, flags, strict=True):
        if is_index:
            pattern.append(None)
        elif (text := label_text(item)) is None:
            raise error_at(Code.INVALID_INDEX, f"{item.span.text} can be neither a label nor an index here", item.span)
        elif pattern and pattern[-1]:
            pattern[-1] += text
        else:
            pattern.append(text)
    return tuple(pattern)


def _named(clause: Clause, kind: EntityKind, flags: list[bool]) -> tuple[Entity, Clause]:
    """The name that a clause introduces, given which items of its scripts are indices."""
    symbol, items = clause.symbol, _items(clause)
    raised = len(items) - len(symbol.sub)
    if symbol.sup and above(symbol.sup)[2]:
        raise error_at(
            Code.DEFINITION, "a name cannot be introduced transposed", symbol.span, "transpose the other side"
        )
    silent = [flag and clause.scope.example(x) for x, flag in zip(items, flags, strict=True)]
    up, down = ([k for k in part if not silent[k]] for part in (range(raised), range(raised, len(items))))
    sup, sub = (_pattern([items[k] for k in part], [flags[k] for k in part]) for part in (up, down))
    while sub and sub[-1] is None:
        sub = sub[:-1]
    entity = Entity(Name(symbol.stem, sub, sup), kind, symbol.span, symbol.bold)
    entity.arity, entity.formals = len(clause.formals or ()), clause.formals or ()
    entity.fenced, entity.example_above = bool(symbol.sup and above(symbol.sup)[1]), any(silent[:raised])
    entity.upright, entity.is_solution = bool(symbol.upright), bool(clause.initial)
    if symbol.base:
        entity.greek = {x.text for x in (symbol.base, *map(unwrap, items)) if isinstance(x, s.Glyph) and x.is_greek}
    entity.examples = tuple(example for example in silent if isinstance(example, Entity))
    return entity, replace(clause, indices=(*(x for x, flag in zip(items, flags, strict=True) if flag), *clause.outer))


def kind_of(clause: Clause) -> EntityKind:
    if clause.statement.keyword == Keyword.RULE:
        return EntityKind.RULE
    match unwrap(clause.value) if clause.value else None:
        case s.Fenced(opening="\\{", body=body) if isinstance(body.items[0], s.Colon) or "|" in body.separators:
            return EntityKind.SET
    is_of_tuple = clause.formals and all(parts_of(formal, clause.scope) for formal in clause.formals)
    return EntityKind.DEFINED if clause.formals is None or is_of_tuple else EntityKind.FUNCTION


def free_letters(item: s.Node, scope: Scope) -> list[Stem]:
    """The letters in an item on the left that could be indices: those that name no integer already."""
    found = []
    for stem, _ in mentions(s.Row(item.span, (item,)), scope):
        letter = Symbol(item.span, stem, False, (), None)
        known = match.entity if (match := scope.find(letter)) else None
        is_integer = known is not None and (known.kind in (*SIZES, EntityKind.INDEX) or known.is_integer)
        if letter.is_letter and not is_integer:
            found.append(stem)
    return list(dict.fromkeys(found))


def _define_all(clauses: list[Clause], scope: Scope, found: Collection, sink: DiagnosticSink) -> None:
    """Every letter on the left starts as a label, and becomes an index once the right side shows that it is one."""
    declared = {stem: list(group) for stem, group in scope.entities.items()}
    indices = [{quantifier.letter.stem for quantifier in clause.quantifiers} for clause in clauses]
    while True:
        scope.entities = {stem: list(group) for stem, group in declared.items()}
        problems, defined = DiagnosticSink(), dict[Entity, list[Clause]]()
        before = sum(map(len, indices))
        for clause, flags in zip(clauses, _flags(clauses, indices, scope), strict=True):
            with problems.caught():
                _add_piece(*_named(clause, kind_of(clause), flags), defined)
        for clause, known in zip(clauses, indices, strict=True):
            if wanted := {stem for item in _items(clause) for stem in free_letters(item, scope)} - known:
                known |= wanted & _used_as_indices(clause)
        if sum(map(len, indices)) == before:
            found.clauses.update(defined)
            sink.found += problems.found
            return


def _used_as_indices(clause: Clause) -> set[Stem]:
    formals = (as_symbol(part.operands[0] if isinstance(part, s.Chain) else part) for part in clause.formals or ())
    scope = clause.scope.inside(*(Entity(Name(formal.stem), EntityKind.FORMAL) for formal in formals if formal))
    parts = [clause.value, *(quantifier.set for quantifier in clause.quantifiers)]
    parts += [local.items[0].operands[-1] for local in clause.statement.block if _is_chain(local)]  # type: ignore[attr-defined]
    return {stem for part in parts for stem, as_index in mentions(part, scope) if as_index}


def _is_chain(statement: s.Statement) -> bool:
    return bool(statement.items) and isinstance(statement.items[0], s.Chain)


def _flags(clauses: list[Clause], indices: list[set[Stem]], scope: Scope) -> list[list[bool]]:
    """For each item in each left side's scripts, whether it is an index.

    A letter that another piece has as its index in the same place is added to `indices`: `h_{0j}` beside `h_{tj}`.
    """
    flags, slots = list[list[bool | None]](), set[object]()

    def slot(clause: Clause, row: list[bool | None], k: int) -> object:
        items = _items(clause)
        labels = tuple(label_text(item) for item, flag in zip(items[:k], row, strict=False) if flag is False)
        raised = len(items) - len(clause.symbol.sub)
        skipped = sum(bool(scope.example(item)) for item in items[raised:k])
        return clause.symbol.stem, labels, k < raised, k if k < raised else k - raised - skipped

    for clause, known in zip(clauses, indices, strict=True):
        row: list[bool | None] = []
        for item in _items(clause):
            symbol, free = as_symbol(item), free_letters(item, scope)
            if symbol and (symbol.stem in known or scope.example(item)):
                row.append(True)
            elif symbol:  # a size is an index or a label as its fellow definitions decide
                row.append(None if (match := scope.find(symbol)) and match.entity.kind == EntityKind.SIZE else False)
            elif isinstance(unwrap(item), s.Operator | s.Mark):
                row.append(False)
            else:
                row.append(True if free or any(stem in known for stem, _ in mentions(item, scope)) else None)
            if row[-1] and not scope.example(item):
                where = slot(clause, row, len(row) - 1)
                slots |= {where, (where, symbol and symbol.stem)}
        flags.append(row)
    for clause, row, known in zip(clauses, flags, indices, strict=True):
        for k, letter in enumerate(map(as_symbol, _items(clause))):
            if letter and letter.is_letter and row[1:] and (slot(clause, row, k), letter.stem) in slots:
                known.add(letter.stem)
    return [
        [slot(clause, row, k) in slots if flag is None else flag for k, flag in enumerate(row)]
        for clause, row in zip(clauses, flags, strict=True)
    ]


def _add_piece(entity: Entity, clause: Clause, defined: dict[Entity, list[Clause]]) -> None:
    for other in clause.scope.entities.get(entity.name.stem, ()):
        if other.name != entity.name or other.is_index or other.span is None:
            continue
        pieces = defined.get(other, [])
        indexed = bool(pieces) and all(_axes(piece) for piece in (clause, *pieces)) and entity.kind == other.kind
        if other.bold != entity.bold and not (indexed and all(_complement(clause, piece) for piece in pieces)):
            continue
        if not indexed or entity.kind != EntityKind.DEFINED:
            verb = "defined" if pieces else "declared"
            hint = "a name has one value: give this one another, such as a prime or a label"
            if entity.kind == EntityKind.FUNCTION:
                hint = "a function has one definition: use cases, or pieces after `where`"
            elif other.kind in MUTABLE:
                hint = "`minimize` changes a parameter, and so does \\leftarrow in an `update:` block"
            raise error_at(
                Code.DUPLICATE_NAME,
                f"{entity.key} is already {verb}",
                clause.symbol.span,
                Label(other.span, "here"),
                hint,
            )
        other.example_above |= entity.example_above
        pieces.append(clause)
        return
    defined[clause.scope.add(entity)] = [clause]


def _axes(clause: Clause) -> list[s.Node]:
    return [item for item in clause.indices if not clause.scope.example(item)]


def _complement(a: Clause, b: Clause) -> bool:
    """Do a bold and a plain definition read as pieces of one tensor? They do unless both run over its first axis."""
    return not all((letter := as_symbol(_axes(c)[0])) and free_letters(_axes(c)[0], c.scope) and letter for c in (a, b))
