"""What a training step does: `update` blocks, and each `minimize` with its rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import sympy as sp

from eqc.compiler.elaborate.constructs import substitution
from eqc.compiler.elaborate.constructs.optimisers import NEAREST
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import indexing, parameter_groups
from eqc.compiler.elaborate.lower.definitions import define_locals
from eqc.compiler.elaborate.lower.types import Set
from eqc.compiler.elaborate.names.free_variables import words_and_letters
from eqc.compiler.elaborate.names.quantifiers import Quantifier, without_loops
from eqc.compiler.elaborate.names.scopes import MUTABLE, Entity, EntityKind, Name, Scope, Stem, as_symbol, unwrap
from eqc.compiler.elaborate.names.symbol_table import Collection, collect, declaration_clauses, declare
from eqc.compiler.elaborate.names.unknown_name import word_hint
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve import operands
from eqc.compiler.elaborate.resolve.clauses import read_formal, read_left, read_open_shape, read_pieces, whole_name
from eqc.compiler.elaborate.resolve.expressions import read
from eqc.compiler.elaborate.semantic_index import Reference
from eqc.compiler.ir.expr import STEPS, Read, symbols
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import ENTRIES, Assign, Axis, Domain, Objective, Tensor
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import DiagnosticSink, error_at
from eqc.grammar.keywords import Keyword
from eqc.grammar.typeset import compact

from .declarations import declare_tensor

Line = tuple[s.Statement, tuple[Quantifier, ...]]


def lower_update(statement: s.Statement, number: int, scope: Scope, env: Env) -> list[Assign]:
    return _lower_lines(_lines(statement), number, scope, env)


def _lines(statement: s.Statement) -> list[Line]:
    sink = DiagnosticSink()
    lines = list(without_loops(statement.block, (), sink))
    sink.raise_any()
    return lines


def _assigns(line: Line) -> bool:
    first = line[0].items[0] if line[0].items else None
    return line[0].keyword == Keyword.NONE and isinstance(first, s.Chain) and first.relations[0].text == "←"


def _lower_lines(lines: list[Line], number: int, scope: Scope, env: Env) -> list[Assign]:
    assigns = []
    for assigning, group in groupby(lines, _assigns):
        if assigning:
            assigns += [_assignment(line, number, scope, env) for line in group]
            continue
        scope, sink = scope.inside(), DiagnosticSink()
        found = collect([replace(line, quantifiers=_as_written(outer)) for line, outer in group], scope, sink)
        sink.raise_any()
        strays = [statement for statement, _ in found.actions]
        strays += [
            clauses[0].statement
            for e, clauses in found.clauses.items()
            if e.kind not in (EntityKind.DEFINED, EntityKind.FUNCTION)
        ]
        if strays:
            raise error_at(Code.ASSIGNMENT, "only assignments and definitions can stand in this block", strays[0].span)
        for entity, clauses in found.clauses.items():
            hidden = scope.parent.find(clauses[0].symbol) if scope.parent else None
            if hidden and hidden.entity.name == entity.name and _is_kept(hidden.entity, env):
                hint = "write \\leftarrow to assign to it, or give this value a name of its own"
                raise error_at(
                    Code.ASSIGNMENT,
                    f"= would leave {clauses[0].symbol.span.text} as it is",
                    clauses[0].statement.span,
                    hint,
                )
        env.globals.clauses.update(found.clauses)
        local = {
            entity: read_pieces(clauses)
            for entity, clauses in found.clauses.items()
            if entity.kind == EntityKind.DEFINED
        }
        for entity, pieces in local.items():
            env.recorder.read_definition(entity, pieces)
        env, sources = define_locals(local, env), dict[str, str]()
        for entity in local:  # it keeps the value that it has at this line
            value = env.bindings[entity]
            source = env.builder.tensors[value.body.name]
            cell = env.builder.declare(source.name, source.axes, like=source)
            env.builder.tensors[cell.name] = replace(cell, role=Role.CELL)
            env = env.bind({entity: replace(value, body=Read(cell.name, *value.body.args))})
            sources[cell.name] = source.name
        assigns += [Assign(sources, number)] if sources else []
    return assigns


def _is_kept(entity: Entity, env: Env) -> bool:
    """Is this the state that an `update` is for, or a rule's own state or φ?"""
    own = entity in env.bindings
    return entity.kind in MUTABLE and (own or (entity.kind == EntityKind.STATE and env.stem == "update"))


def _as_written(quantifiers: Sequence[Quantifier]) -> tuple[s.Node, ...]:
    return tuple(s.Chain(q.set.span, (q.node, q.set), (s.Operator(q.set.span, "∈"),)) for q in quantifiers)


def _assignment(line: Line, number: int, scope: Scope, env: Env) -> Assign:
    statement, quantifiers = line
    chain = statement.items[0]
    if statement.items[1:] or not isinstance(chain, s.Chain) or chain.relations[1:]:
        raise error_at(Code.ASSIGNMENT, "a line holds one assignment", statement.span)
    left, right = chain.operands
    head, *rest = words_and_letters(left.items, scope) if isinstance(left, s.Row) and left.items else [left]
    symbol = as_symbol(head)
    match = scope.find(symbol) if symbol else None
    if (
        match is None
        or match.power
        or not (match.entity.kind in MUTABLE or parameter_groups.is_group(match.entity, env))
    ):
        raise error_at(Code.ASSIGNMENT, "only a `state` or a `param` can be assigned to", left.span)
    items = [*match.indices, *(item for part in rest if isinstance(part, s.Fenced) for item in part.body.items)]
    for letter in filter(None, map(as_symbol, items)):  # a defined integer picks one element, as a declared one does
        if (known := scope.find(letter)) and known.entity.kind in (EntityKind.DEFINED, EntityKind.FORMAL):
            value = env.bindings.get(known.entity) or env.globals.values.get(known.entity)
            known.entity.is_integer = bool(value and not value.axes and env.as_index(value.body) is not None)
    binders, inner = read_left([x for x in items if not isinstance(unwrap(x), s.Colon)], quantifiers, scope, [right])
    used = {binder.index.name.stem for binder in binders}
    if unused := [q.letter for q in quantifiers if q.letter.stem not in used and not scope.example(q.node)]:
        message = f"{unused[0].span.text} is not on the left, and a quantifier does not repeat an assignment"
        raise error_at(
            Code.ASSIGNMENT,
            message,
            left.span,
            "move the line out of the `for`, or write the repetition as a recurrence",
        )
    outer = replace(env, span=statement.span, stem=match.entity.key)
    loops, guard, env = indexing.bind_indices(binders, outer)
    sides = read(left, inner), read(right, inner)
    env.recorder.read(t.Assignment(statement.span, *sides, binders))
    target, new = (env.lower(side) for side in sides)
    if not isinstance(target.body, Read):
        raise error_at(Code.ASSIGNMENT, "the left side of an assignment is a name, or part of one", left.span)
    whole = substitution.overwritten(target, new, env, guard, tuple(loop.index for loop in loops))
    if any(axis.index in symbols(whole.body) for axis in env.examples):
        hint = "sum or average over the examples first"
        raise error_at(
            Code.EXAMPLE_INDEX,
            f"{match.entity.key} is the same for all examples, but this varies with them",
            chain.span,
            hint,
        )
    parts = parameter_groups.shared_out(target.body.name, whole, outer)
    return Assign({name: outer.store(part).body.name for name, part in parts.items()}, number)


def lower_objective(statement: s.Statement, number: int, scope: Scope, env: Env) -> Objective:
    reading = t.Optimisation(statement.span, read(statement.items[0], scope))
    env.recorder.read(reading)
    value = env.lower(reading.objective)
    if statement.items[1:] or statement.quantifiers:
        raise error_at(Code.OBJECTIVE, f"`{statement.keyword}` takes one objective", statement.span)
    if value.axes:
        hint = f"for example: {statement.keyword} \\|{value.text}\\|^2"
        raise env.mismatch(f"an objective must be a scalar, not {env.describe(value)}", value, hint)
    if any(axis.index in symbols(value.body) for axis in env.examples):
        hint = f"sum over them: {statement.keyword} \\sum_i {value.text}"
        raise error_at(
            Code.OBJECTIVE,
            f"{value.text} has a value for each example, and an objective needs one",
            env.label(value),
            hint,
        )
    shown = value if isinstance(value.body, Read) and not value.body.args else env.store(value)
    loss = env.store(Value(-shown.body)) if statement.keyword == Keyword.MAXIMIZE else shown
    listed = (fence.body.items if isinstance(fence := unwrap(node), s.Fenced) else [node] for node in statement.over)
    params = [name for nodes in listed for node in nodes for name in _parameters(node, scope, env)]
    params = params or [tensor.name for tensor in env.builder.tensors.values() if tensor.role == Role.PARAM]
    params = [
        name for name in params if name not in env.builder.tensors or not env.builder.tensors[name].domain.is_integer
    ]
    if not params:
        raise error_at(
            Code.OBJECTIVE,
            "there is no real-valued `param` to optimise",
            statement.span,
            "what is learned is declared with `param`, as in param w \\in \\mathbb{R}",
        )
    before = set(env.builder.tensors)
    rule = _instantiate(statement, loss, number, scope, env)
    env.recorder.read(replace(reading, rule=rule.entity, arguments=rule.arguments))
    own = tuple(name for name in env.builder.tensors if name not in before)
    return Objective(
        loss.body.name,
        shown.body.name,
        tuple(dict.fromkeys(params)),
        rule.phi,
        own,
        rule.lines,
        statement.span,
        rule.extents,
    )


def _parameters(node: s.Node, scope: Scope, env: Env) -> Sequence[str]:
    entity = whole_name(node, scope)
    if entity:
        env.recorder.mentions.append(Reference(node.span, entity))
    if entity and entity.kind == EntityKind.PARAM:
        return [entity.key]
    if (
        entity
        and parameter_groups.is_group(entity, env)
        and all(env.builder.tensors[n].role == Role.PARAM for n in env.builder.groups[entity.key])
    ):
        return env.builder.groups[entity.key]
    read(node, scope)  # an unknown name has a better message of its own
    raise error_at(Code.WRONG_KIND, f"{node.span.text} is not the name of a `param`", node.span)


class _Instance(NamedTuple):
    """A rule, lowered for one objective."""

    entity: Entity
    arguments: tuple[tuple[Entity, t.Term], ...]
    phi: str
    lines: tuple[Assign, ...]
    extents: tuple[sp.Expr, ...]
    """The sizes in its own declaration of φ."""


def _instantiate(statement: s.Statement, loss: Value, number: int, scope: Scope, env: Env) -> _Instance:
    steps = Entity(Name(Stem("t")), EntityKind.INDEX)
    rule, arguments = _rule_of(statement, scope, env)
    clause = env.globals.clauses[rule][0]
    phi, objective = Entity(Name(Stem("phi")), EntityKind.PARAM), Entity(Name(Stem("L")), EntityKind.OBJECTIVE)
    env = env.bind({steps: Value(STEPS), objective: loss})
    inner = clause.scope.inside(steps, objective, phi, Entity(NEAREST, EntityKind.BUILTIN)).inside()
    env, settings = _bind_arguments(rule, arguments, number, scope.inside(steps), inner, env)
    lines, extents = _lines(clause.statement), list[sp.Expr]()
    axes: tuple[Axis, ...] = (axis_of(ENTRIES, "p"),)
    for line, _ in (line for line in lines if line[0].keyword == Keyword.PARAM):
        (declared, *others) = declaration_clauses(line, (), inner)
        if others or declared.symbol.stem != phi.name.stem or declared.set is None:
            raise error_at(Code.RULE, "the only `param` in a rule is \\phi, with its shape", line.span)
        shape = read_open_shape(declared.set, inner)
        open_sizes = {
            e: sp.Dummy(e.key, integer=True, positive=True) for e in t.entities(shape) if e.kind == EntityKind.EXTENT
        }
        env = env.bind({entity: Value(size) for entity, size in open_sizes.items()})
        axes = tuple(axis_of(env.lower(size).body, "mn"[k % 2]) for k, size in enumerate(shape))
        extents = [axis.hi for axis in axes]
    cell = env.builder.declare("phi", axes, statement.span)
    env.builder.tensors[cell.name] = replace(cell, role=Role.CELL)
    env = replace(env.bind({phi: Value(cell.read(), axes)}), rule_phi=phi)
    for line, quantifiers in (line for line in lines if line[0].keyword == Keyword.STATE):
        for declared in declaration_clauses(line, quantifiers, inner):
            found = Collection()
            entity = declare(declared, found)
            entity.key = f"{entity.key}.of{number + 1}"
            env = env.bind({entity: declare_tensor(entity, found.clauses[entity][0], env, Set(axes, Domain()))})
    rest = [line for line in lines if line[0].keyword not in (Keyword.PARAM, Keyword.STATE)]
    return _Instance(rule, settings, cell.name, tuple(_lower_lines(rest, number, inner, env)), tuple(extents))


def _rule_of(statement: s.Statement, scope: Scope, env: Env) -> tuple[Entity, tuple[s.Node, ...]]:
    if statement.rule is None:
        return env.globals.prelude.word("Adam"), ()
    head, *rest = statement.rule.items if isinstance(statement.rule, s.Row) else [statement.rule]
    function = operands.function(head, scope)
    if function is None or function.match.entity.kind != EntityKind.RULE:
        rules = [entity for entity in scope.all() if entity.kind == EntityKind.RULE]
        hint = word_hint(getattr(head, "text", ""), head.span, rules)
        listed = f"the rules are {', '.join(rule.key for rule in rules)}"
        raise error_at(Code.RULE, f"unknown rule {head.span.text}", head.span, hint or listed)
    if rest[1:] or (rest and not isinstance(rest[0], s.Fenced)):
        raise error_at(Code.ARGUMENTS, "a rule takes its arguments in one pair of brackets", rest[-1].span)
    env.recorder.mentions.append(Reference(head.span, function.match.entity))
    return function.match.entity, rest[0].body.items if rest and isinstance(rest[0], s.Fenced) else ()


def _split(node: s.Node) -> tuple[s.Node, s.Node | None]:
    is_pair = isinstance(node, s.Chain) and [relation.text for relation in node.relations] == ["="]
    return (node.operands[0], node.operands[1]) if isinstance(node, s.Chain) and is_pair else (node, None)


def _is_decimal(node: s.Node | None) -> bool:
    return node is not None and isinstance(number := unwrap(node), s.Number) and "." in number.text


def _only_scales(letter: str, node: s.Node, is_plain: bool = True) -> bool:
    """Is the letter never more than a factor or a term in the value of φ or of a vector?"""
    match node:
        case s.Glyph(text=text, run=run):
            return is_plain or not (letter in text if run else letter == text)
        case s.Chain(operands=(left, _), relations=(s.Operator(text="←" | "="),)):
            is_plain &= bool((symbol := as_symbol(left)) and (symbol.bold or symbol.stem.text == "phi"))
        case s.Row(items=items):
            is_plain &= not any(isinstance(item, s.Operator) and item.text not in "+-/·" for item in items)
        case (
            s.Statement(keyword=Keyword.NONE | Keyword.FOR) | s.Command(name="frac") | s.Fenced(opening="{") | s.List()
        ):
            pass
        case _:
            is_plain = False
    return all(_only_scales(letter, child, is_plain) for child in s.children(node))


def _bind_arguments(
    rule: Entity, arguments: tuple[s.Node, ...], number: int, caller: Scope, inner: Scope, env: Env
) -> tuple[Env, tuple[tuple[Entity, t.Term], ...]]:
    """Also gives each of the rule's arguments as it was read."""
    declared = map(_split, env.globals.clauses[rule][0].formals or ())
    declaration = env.globals.clauses[rule][0].statement
    defaults = {read_formal(name, inner): default for name, default in declared}
    env.recorder.mentions += [Reference(formal.span, formal) for formal in defaults if formal.span]
    given = dict[Entity, s.Node]()
    for position, argument in enumerate(arguments):
        name, value = _split(argument)
        keyword = read_formal(name, Scope()).name if value else None
        formal = next((e for k, e in enumerate(defaults) if (e.name == keyword if value else k == position)), None)
        if formal is None or formal in given:
            names = ", ".join(entity.span.text for entity in defaults if entity.span) or "no arguments"
            example = compact(first) if (first := next(iter(env.globals.clauses[rule][0].formals or ()), None)) else ""
            hint = f"for example: {rule.key}[{example}]" if example else ""
            raise error_at(Code.ARGUMENTS, f"{rule.key} takes {names}, each once", argument.span, hint)
        given[formal] = value or name
        env.recorder.mentions += [Reference(name.span, formal)] if value else []
    settings = dict[Entity, t.Term]()
    for formal, default in defaults.items():
        node = given.get(formal) or default
        if node is None:
            raise error_at(
                Code.ARGUMENTS, f"{rule.key} needs a value for {formal.span.text if formal.span else ''}", env.span
            )
        term = settings[formal] = read(node, caller if formal in given else inner)
        setting = env.lower(term)
        if setting.axes or any(axis.index in symbols(setting.body) for axis in env.examples):
            raise env.mismatch("the argument of a rule is one number", setting)
        # As an input, changing it compiles nothing. An integer may be a size, unless the rule shows otherwise.
        is_real = _is_decimal(default) or all(_only_scales(formal.name.stem.text, line) for line in declaration.block)
        if setting.body.is_Number and (is_real or not setting.body.is_Integer):
            constant = Tensor(f"{formal.key}.of{number + 1}", (), Role.CONST, env.span)
            env.builder.initial[constant.name] = env.store(setting).body.name
            env.builder.tensors[constant.name], setting = constant, Value(constant.read())
        env = env.bind({formal: setting})
    return env, tuple(settings.items())
