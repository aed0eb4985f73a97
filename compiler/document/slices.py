"""The definitions that one step of a page rests on. A name may have several, and the nearest is not always meant."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from eqc.compiler.elaborate.names.scopes import Stem, unwrap
from eqc.compiler.ir.program import reachable
from eqc.grammar import syntax as s

from . import calculus, layers
from .choices import Choices
from .page import Formula, nearest
from .roles import INTRODUCES, Argument, Definition
from .symbols import (
    NOWHERE,
    Key,
    Kind,
    Mention,
    bound_letters,
    has_moment,
    items_of,
    latex,
    listed,
    mention_in,
    mentions,
    outcomes,
    rewritten,
    row,
    shown,
    walk,
    with_children,
    word_of,
)

_LOOK_AHEAD = 12
"""How many formulas after its use a name may be defined."""
_MOST_DEFINITIONS = 200


@dataclass
class Piece:
    """A definition as a spec will have it."""

    left: Mention
    body: s.Node
    source: Definition | None = None


class Slice:
    def __init__(self, argument: Argument, at: Formula, choices: Choices, broken: Collection[s.Node]) -> None:
        """`broken` are the bodies that have turned out not to be readable."""
        self.argument, self.at, self.choices, self.broken = argument, at, choices, broken
        self.pieces = dict[Key, list[Piece]]()
        self.keys = dict[Key, None]()
        self.variables = set[Key]()
        """Those of distributions, which no definition ties down."""
        self.any_laws = set[Key]()
        """The densities that are read as any at all."""
        self.positive = set[Key]()
        self.deepest = 0
        """The earliest layer, counted back from the one that the page spells out, that the step goes into."""

    def add(self, node: s.Node, user: Formula | None = None) -> s.Node:
        """`node` with each call that stands for a name as that name. What it uses is added too."""
        if not isinstance(node, Mention):
            return with_children(node, lambda child: self.add(child, user))
        name, definition = self._resolved(node, user or self.at)
        if name.key.kind == Kind.DENSITY:
            self.variables |= {x.key for x in mentions(name.arguments)}
        if name.key not in self.keys and len(self.keys) < _MOST_DEFINITIONS:
            self.keys[name.key] = None
            if definition:
                self._define(name.key, definition)
        return with_children(name, lambda child: self.add(child, user))

    # Which definition is meant.

    def _candidates(self, key: Key, user: Formula) -> list[Definition]:
        def nearness(definition: Definition) -> tuple[bool, int, int]:
            formula = definition.formula
            gap, is_own = (
                self.at.number - formula.number,
                formula.host is not None and formula.host.display is user.display,
            )
            return (
                definition.is_fallback,
                0 if is_own else 3 if gap < 0 else 2 if self._is_aside(formula) else 1,
                abs(gap),
            )

        found = (
            d
            for d in nearest(self.argument.definitions.get(key, ()), self.at)
            if self._is_in_reach(d) and self._bodies(d)
        )
        return sorted(found, key=nearness)

    def _is_aside(self, formula: Formula) -> bool:
        return formula.is_inline and not formula.is_defining and formula.passage != self.at.passage

    def _is_in_reach(self, definition: Definition) -> bool:
        formula, at = definition.formula, self.at
        if formula.section not in ("", at.section) or (formula is at and self.argument.parts[at].first == 0):
            return False
        is_near = formula.passage == at.passage and formula.number - at.number <= _LOOK_AHEAD
        is_near &= not definition.is_fallback and bool(formula.host or INTRODUCES.search(formula.before))
        return formula.number <= at.number or is_near or (formula.is_inline and formula.is_defining)

    def _bodies(self, definition: Definition) -> list[s.Node]:
        return [body for body in definition.bodies if not self.is_broken(body)]

    def is_broken(self, node: s.Node) -> bool:
        return any(node is other for other in self.broken)

    def _chosen(self, name: Mention, user: Formula) -> Definition | None:
        general = [d for d in self._candidates(name.key, user) if not _is_first_value(d) and _serves(d, name)]
        if exact := [d for d in general if name.brackets and d.left.arguments == name.arguments and d.is_fallback]:
            general = exact + general if general[0].left.arguments != name.arguments else general
        layer = None if general else layers.by_analogy(name.key, self.deepest, self.argument.definitions)
        if layer and self._bodies(layer):
            self.choices.assume(f"each layer is like that of line {layer.formula.span.line}")
            return layer
        if not general:
            own = (d for d in self.argument.definitions.get(name.key, ()) if not self._is_aside(d.formula))
            if any(not self._bodies(d) and self._is_in_reach(d) for d in own):
                self.choices.doubt(f"the definition of {shown(name.key)} could not be read")
            return None
        first, text = general[0], shown(name.key)
        others = [d for d in general[1:] if d.bodies != first.bodies]
        if others and self.choices.holds(f"{text} is as line {others[0].formula.span.line} defines it"):
            return others[0]
        formula = first.formula
        is_data = _adds_noise(first) and any(calculus.slopes(self.at.nodes))
        if is_data and not self.choices.holds(f"{text} moves as line {formula.span.line} has it", f"{text} is data"):
            return None
        is_sure = formula.is_defining or formula.host or (not formula.is_inline and formula.number <= self.at.number)
        if not is_sure and self.choices.holds(f"line {formula.span.line} does not define {text} here"):
            return None
        return first

    def _resolved(self, name: Mention, user: Formula) -> tuple[Mention, Definition | None]:
        """A function that is called just as it was defined is a name, so that what lies behind its arguments counts."""
        if (
            name.key.kind in (Kind.SIZE, Kind.FORMAL)
            or name.key.is_declared
            or name.key.call >= 0
            or name.key in self.variables
        ):
            return name, None
        if (definition := self._chosen(name, user)) is None:
            is_value = name.key.kind == Kind.FUNCTION and name.primes and not name.brackets
            if not is_value and (twin := self._in_other_type(name, user)):
                return self._resolved(twin, user)
            return (self._by_only_input(name, user) if is_value else name), None
        left = definition.left
        if name.key.kind == Kind.VALUE or name.primes:
            return name, definition
        if len(name.arguments) == len(left.arguments) and name.arguments != left.arguments:
            are_names = name.arguments[1:] and all(map(mention_in, name.arguments))
            if not (
                are_names and self.choices.holds(f"the arguments of {shown(name.key)} only say what it depends on")
            ):
                return name, definition
        if name.key.kind == Kind.DENSITY and is_distribution(definition) and not self._is_formula(name):
            return name, None
        extra = _letters_in(left.arguments, left.indices)
        key = replace(name.key, kind=Kind.VALUE, family=len(left.indices) + len(extra), call=definition.formula.number)
        after = name.brackets if isinstance(name.brackets, s.Scripted) else s.Scripted(NOWHERE, name)
        indices = (*name.indices, *extra, *(after.sub.items if after.sub else ()))
        return Mention(name.span, key, indices, name.power or after.sup), definition

    def _is_formula(self, density: Mention) -> bool:
        """A step with no other density needs no distribution."""
        nodes = self.at.nodes
        others = (x for x in mentions(nodes) if x.key.kind == Kind.DENSITY and x.arguments != density.arguments)
        is_alone = not (any(others) or has_moment(nodes))
        return is_alone and self.choices.holds(f"{shown(density.key)} only stands for its formula")

    def _in_other_type(self, name: Mention, user: Formula) -> Mention | None:
        """Authors forget that a name is bold or calligraphic."""
        key, stem = name.key, name.key.stem
        fonts = (replace(key, stem=replace(stem, font="" if stem.font else "cal"), kind=kind) for kind in Kind)
        for other in (replace(key, bold=not key.bold), *fonts):
            is_known = other in self.keys or (other in self.argument.definitions and self._candidates(other, user))
            is_alike = is_known and other.kind != Kind.SIZE and key not in self.argument.definitions
            is_alike = is_alike and f"{shown(other)} is {shown(key)}" not in self.choices.made
            if is_alike and self.choices.holds(f"{shown(key)} is {shown(other)}"):
                return replace(name, key=other)
        return None

    def _by_only_input(self, name: Mention, user: Formula) -> Mention:
        """`f'`, where f is a name that is made of one variable."""
        plain = self.add(Mention(name.span, replace(name.key, kind=Kind.VALUE)), user)
        variables = [key for key in self.inputs(plain) if key.kind == Kind.VALUE]
        if len(variables) != 1 or not isinstance(plain, Mention) or plain.key not in self.pieces:
            return name
        key, body = replace(plain.key, stem=replace(plain.key.stem, primes=name.primes), call=user.number), plain
        for _ in range(name.primes):
            sign = s.Mark(NOWHERE, "partial")
            body = s.Command(NOWHERE, "frac", (row(sign, body), row(sign, Mention(NOWHERE, variables[0]))))  # type: ignore[assignment]
        self.pieces[key] = [Piece(Mention(NOWHERE, key), row(body))]
        return Mention(name.span, key, power=name.power)

    def _define(self, key: Key, definition: Definition) -> None:
        left, (body, *others) = definition.left, self._bodies(definition)
        if others and definition.formula is not self.at:
            choice = f"{shown(key)} is the first form that line {definition.formula.span.line} gives it"
            body = body if self.choices.holds(choice) else others[-1]
        source = replace(definition, bodies=(body,))
        if key.call >= 0:
            body = _at_members(left, body)
            left = Mention(left.span, key, (*left.indices, *_letters_in(left.arguments, left.indices)))
        elif left.brackets:
            left, body = _with_formals(left, body)
        piece = Piece(left, self.add(body, definition.formula), source)
        self.pieces[key] = [piece]
        if self._is_circular(key):
            del self.pieces[key]
            return
        for first in (d for d in self._candidates(key, definition.formula) if _is_first_value(d)):
            if all(first.left.indices != other.left.indices for other in self.pieces[key]):
                self.pieces[key].append(Piece(first.left, self.add(first.bodies[0], first.formula), first))
        for member in definition.formula.members:
            for text in member.assumed if member.node is source.bodies[0] else ():
                self.choices.assume(text)
                self.choices.doubt(text)

    def _is_circular(self, key: Key) -> bool:
        """A cycle is a recurrence only if some step of it goes back."""

        def at_once(own: Key) -> Iterator[Key]:
            for piece in self.pieces.get(own, ())[:1]:
                yield from (
                    name.key
                    for name in mentions(piece.body)
                    if name.indices[: name.key.family] == piece.left.indices[: name.key.family]
                    or not (name.indices and piece.left.indices)
                )

        return key in reachable(at_once(key), at_once)

    # What depends on what.

    def uses(self, key: Key) -> Iterator[Key]:
        return (name.key for piece in self.pieces.get(key, ()) for name in mentions(piece.body))

    def behind(self, part: s.Node | Sequence[s.Node]) -> list[Key]:
        return reachable((name.key for name in mentions(part)), self.uses)

    def inputs(self, part: s.Node | Sequence[s.Node]) -> list[Key]:
        """The names without a definition that `part` is made of. Its indices are none."""
        keys = self.behind(part)
        bodies = [piece.body for key in keys for piece in self.pieces.get(key, ())]
        parts = [*([part] if isinstance(part, s.Node) else part), *bodies]
        letters = index_letters(parts) | calculus.bound_variables(parts) | self.variables
        return [
            key
            for key in keys
            if key not in self.pieces and key.kind not in (Kind.SIZE, Kind.FORMAL) and key not in letters
        ]

    def is_recurrent(self, key: Key) -> bool:
        return key in reachable(self.uses(key), self.uses)

    def bodies(self) -> list[s.Node]:
        return [piece.body for pieces in self.pieces.values() for piece in pieces]

    def name_unknown_functions(self, sides: Sequence[s.Node]) -> None:
        """A name that is differentiated, and that nothing defines, is any function of the last of its variables."""
        variables = dict[Key, dict[Key, None]]()
        for found in calculus.slopes([*sides, *self.bodies()]):
            name = mention_in(row(*found.of))
            if name and name.key not in self.pieces and name.key.kind == Kind.VALUE and not name.key.family:
                upstream = (x.key for x in found.by if name.key not in self.behind(x))
                variables.setdefault(name.key, {}).update(dict.fromkeys(upstream) if not name.key.is_declared else {})
        for key, own in reversed(variables.items()):
            last = [
                x
                for x in own
                if not any(
                    x in self.behind(Mention(NOWHERE, other))[1:] or x in variables.get(other, ())
                    for other in own
                    if other != x
                )
            ]
            if last and not any(x.family and self.is_recurrent(x) for x in last):
                function = replace(key, kind=Kind.FUNCTION, bold=False, label=key.label + "of")
                brackets = s.Fenced(NOWHERE, "(", listed(*(Mention(NOWHERE, x) for x in last)), ")")
                self.keys[function] = None
                self.pieces[key] = [Piece(Mention(NOWHERE, key), row(Mention(NOWHERE, function, brackets=brackets)))]
                self.choices.assume(f"{shown(key)} is any function of {', '.join(map(shown, last))}")
                if not all(_is_in_each_term(key, side) for side in sides):
                    self.choices.doubt(f"nothing defines {shown(key)}")


def _is_in_each_term(key: Key, side: s.Node) -> bool:
    """Then the step is a chain rule, which holds of any function. A term without it tells which function it is."""
    items = items_of(side)
    return all(any(x.key == key for x in mentions(items[start:end])) for start, end in calculus.terms(items))


def index_letters(parts: Iterable[s.Node]) -> set[Key]:
    """The plain letters that stand in subscripts, or that a big operator binds as integers."""
    nodes = [node for part in parts for node in walk(part)]
    below = [name.indices for name in nodes if isinstance(name, Mention)]
    below += [node.sub.items for node in nodes if isinstance(node, s.Scripted) and node.sub and _is_indexed(node)]
    found = {x.key for items in below for x in mentions(items) if x.key.is_letter and x.key.kind == Kind.VALUE}
    found |= {x.key for node in nodes if word_of(node) in ("sum", "prod") for x in bound_letters(node)}
    return {key for key in found if not key.is_declared}


def _is_indexed(node: s.Scripted) -> bool:
    return (isinstance(node.base, s.Fenced) and node.base.opening in "([") or word_of(node) in ("delta", "softmax")


def is_distribution(definition: Definition) -> bool:
    """Is a density's formula that of a named distribution?"""
    return word_of(items_of(definition.bodies[0])[0]) in ("N", "Bernoulli", "Categorical", "Poisson", "Uniform")


def _adds_noise(definition: Definition) -> bool:
    """y = Xβ + ε models data, which stay as they are when β moves."""
    *_, sign, last = None, *items_of(definition.bodies[0])
    return word_of(sign) == "+" and isinstance(last, Mention) and "epsilon" in last.key.stem.text


def _is_first_value(definition: Definition) -> bool:
    left = definition.left
    return bool(left.indices) and not left.brackets and not index_letters([left])


def _serves(definition: Definition, name: Mention) -> bool:
    """A function's definition serves a call at other arguments only if its own are plain variables."""
    left = definition.left
    if not name.brackets or name.arguments == left.arguments:
        return name.key.kind != Kind.DENSITY or (bool(name.brackets) and outcomes(name) == outcomes(left))
    formals = [mention_in(argument) for argument in left.arguments]
    if name.key.kind == Kind.FUNCTION and len(formals) != len(name.arguments):  # it names more or less of the same
        return all(x in name.arguments for x in left.arguments) or all(x in left.arguments for x in name.arguments)
    is_general = all(x and not x.brackets and (not x.key.label or x.key.label.isdigit()) for x in formals)
    pairs = zip(formals, map(mention_in, name.arguments), strict=False)
    is_general &= not any(x and y and x.key.bold and x.key.is_capital and not y.key.is_capital for x, y in pairs)
    return is_general and name.key.kind == Kind.FUNCTION


def _letters_in(arguments: Sequence[s.Node], own: Sequence[s.Node]) -> tuple[s.Node, ...]:
    """The indices that a function's arguments have, and that it has not."""
    found = index_letters(arguments) - index_letters([Mention(NOWHERE, Key(Stem("x")), tuple(own))])
    return tuple(row(Mention(NOWHERE, key)) for key in sorted(found, key=shown))


def _at_members(left: Mention, body: s.Node) -> s.Node:
    """In f(xᵢ) = θᵀx, x is xᵢ."""
    used = {name.key for name in mentions(body)}
    members = (x for x in map(mention_in, left.arguments) if x and x.key.family == 1 and x.key not in used)
    wholes = {replace(x.key, family=0): x for x in members}

    def member(node: s.Node) -> s.Node:
        is_whole = isinstance(node, Mention) and node.key in wholes and not node.indices
        return replace(wholes[node.key], power=node.power) if is_whole and isinstance(node, Mention) else node

    return rewritten(body, member) if wholes else body


def _with_formals(left: Mention, body: s.Node) -> tuple[Mention, s.Node]:
    formals = [name for argument in left.arguments if (name := mention_in(argument))]

    def renamed(node: s.Node) -> s.Node:
        for formal in formals if isinstance(node, Mention) else ():
            count = len(formal.indices)
            if (
                isinstance(node, Mention)
                and (node.key, node.indices[:count]) == (formal.key, formal.indices)
                and not node.brackets
            ):
                label = formal.key.label + "".join(
                    filter(str.isalnum, "".join(latex(unwrap(x)) for x in formal.indices))
                )
                stem = replace(formal.key.stem, text=formal.key.stem.text + label)
                key = Key(stem, formal.key.bold, kind=Kind.FORMAL)
                return with_children(replace(node, key=key, indices=node.indices[count:], written=None), renamed)
        return with_children(node, renamed)

    assert left.brackets
    return replace(left, brackets=renamed(left.brackets)), renamed(body)
