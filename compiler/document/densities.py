"""The distributions of a slice, declared: with the factors that the page gives them, and otherwise as any at all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqc.compiler.elaborate.names.scopes import Stem, unwrap
from eqc.grammar import syntax as s

from . import calculus
from .choices import Unreadable
from .slices import Piece, Slice, index_letters, is_distribution
from .symbols import (
    NOWHERE,
    Key,
    Kind,
    Mention,
    N,
    latex,
    mention_in,
    mentions,
    outcomes,
    row,
    shown,
    with_children,
)
from .usage import PARAMETERS


def sides(density: Mention) -> tuple[tuple[s.Node, ...], tuple[s.Node, ...]]:
    """Its outcomes and its conditions."""
    return outcomes(density), density.arguments[len(outcomes(density)) :]


class Distributions:
    def __init__(self, own: Slice) -> None:
        self.slice, self.factors = own, list[Piece]()
        self.free = list[Mention]()
        """The factors without a formula."""
        self.is_differentiated = False
        self._several = set[Stem]()
        """The letters that the slice has with several parameters, such as p_θ and p_φ."""

    def declare(self, page: Sequence[Mention], nodes: Sequence[s.Node]) -> None:
        """`nodes` are the statements of the slice, and `page` has every use of a density."""
        own = self.slice
        self.is_differentiated = any(calculus.slopes([*nodes, *own.bodies()]))
        uses = [x for x in mentions([*nodes, *own.bodies()]) if x.key.kind == Kind.DENSITY and not x.key.is_declared]
        labelled = Counter(stem for stem, _ in {(x.key.stem, x.key.label) for x in uses if x.key.label in PARAMETERS})
        self._several = {stem for stem, count in labelled.items() if count > 1}
        for letter in dict.fromkeys(map(self._letter, uses)):
            self._declare(
                [x for x in uses if self._letter(x) == letter],
                [x for x in page if self._letter(x) == letter],
            )

    def with_one_spelling(self, node: N) -> N:
        """Pages write p and p_θ for one distribution. The θ matters only to a derivative."""
        node = with_children(node, self.with_one_spelling)
        if not isinstance(node, Mention) or node.key.kind != Kind.DENSITY or node.key.is_declared:
            return node
        return node if self.is_differentiated else replace(node, key=self._letter(node))

    def _letter(self, density: Mention) -> Key:
        is_one = density.key.label in PARAMETERS and density.key.stem not in self._several
        return replace(density.key, label="") if is_one else density.key

    def _declare(self, uses: list[Mention], everywhere: list[Mention]) -> None:
        if not (calls := [x for x in uses if x.brackets] or everywhere[:1]):
            raise Unreadable(f"nothing says what {shown(uses[0].key)} is a distribution of", self.slice.at.span)
        drawn = _variables(node for call in calls for node in sides(call)[0])
        given = {**_variables(node for call in calls for node in sides(call)[1])}
        defined = set[Key]()
        for key in dict.fromkeys(x.key for x in everywhere):
            for definition in filter(is_distribution, self.slice.argument.definitions.get(key, ())):
                outcome = mention_in(definition.left.arguments[0])
                is_earlier = definition.formula.number < self.slice.at.number or (
                    definition.formula is not self.slice.at and self.slice.at.passage == definition.formula.passage
                )
                if (
                    outcome
                    and outcome.key in {**drawn, **given}
                    and outcome.key not in defined
                    and is_earlier
                    and not self.slice.is_broken(definition.bodies[0])
                ):
                    defined.add(outcome.key)
                    self.slice.variables |= {name.key for name in mentions(definition.left.arguments)}
                    self.factors.append(
                        Piece(definition.left, self.slice.add(definition.bodies[0], definition.formula), definition)
                    )
        head, rest = calls[0], {key: name for key, name in drawn.items() if key not in defined}
        for key in [key for key in {**drawn, **given} if key.family]:
            links = self._chain(key, everywhere, key in defined)
            self.free += links
            if links or key in defined:
                rest.pop(key, None), given.pop(key, None)
        if rest:
            always = [key for key in given if all(key in _variables(iter(sides(call)[1])) for call in calls)]
            rest |= {key: name for key, name in given.items() if key not in (*always, *defined)}
            conditions = [name for key, name in given.items() if key not in rest and key not in defined]
            items = tuple(row(name) for name in (*rest.values(), *conditions))
            marks = tuple("|" if k == len(rest) else "," for k in range(1, len(items)))
            self.free.append(
                replace(head, power=None, brackets=s.Fenced(NOWHERE, "(", s.List(NOWHERE, items, marks), ")"))
            )
            self.slice.choices.assume(f"{shown(head.key)} is any distribution")
            self.slice.any_laws |= {x.key for x in uses}
            stated = (d for x in everywhere for d in self.slice.argument.definitions.get(x.key, ()))
            if any(name.key in rest for d in stated for name in mentions(d.left.arguments[:1])):
                self.slice.choices.doubt(f"the page says more of {shown(head.key)} than was used")
        for name in mentions([argument for factor in self.free for argument in factor.arguments]):
            self.slice.keys[name.key] = None

    def _chain(self, key: Key, everywhere: list[Mention], has_step: bool) -> list[Mention]:
        """A sequence that the page writes one step of is a Markov chain, which may have a start of its own."""
        own = [x for x in everywhere if all((name := mention_in(a)) and name.key == key for a in x.arguments)]
        steps = [x for x in own if list(map(len, sides(x))) == [1, 1] and all(index_letters([a]) for a in x.arguments)]
        if not steps or any(isinstance(unwrap(i), s.Colon) for a in mentions(steps[0].arguments) for i in a.indices):
            return []
        is_backward = "-" in latex(steps[0].arguments[0])
        starts = [x for x in own if len(x.arguments) == 1 and not index_letters(x.arguments) and ":" not in latex(x)]
        starts = [x for x in starts if any(y.key.kind == Kind.SIZE for y in mentions(x.arguments)) == is_backward]
        self.slice.choices.assume(f"{shown(steps[0].key)} is a Markov chain")
        return [replace(x, power=None) for x in (*starts[:1], *([] if has_step else steps[:1]))]


def _variables(nodes: Iterator[s.Node]) -> dict[Key, Mention]:
    """A prime marks another value of one."""
    found = dict[Key, Mention]()
    for name in filter(None, map(mention_in, nodes)):
        kind = Kind.VALUE if name.key.kind == Kind.FORMAL else name.key.kind
        plain = replace(name.key, stem=replace(name.key.stem, primes=0), kind=kind)
        found.setdefault(plain, replace(name, key=plain))
    return found
