"""Orders a graph for printing: what comes first, what gets a line of its own, and under which flags it is computed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir.program import reachable

from .graph import Fn, Loop, Node, Slice, Source

Flags = frozenset[tuple[Node, bool]]
ALWAYS: Flags = frozenset()
_ATOMS = (Fn.NUMBER, Fn.INPUT, Fn.VARIABLE, Fn.LAST, Fn.STEPS, Fn.NAMED)


@dataclass(frozen=True)
class LiveLoop:
    """The part of a loop that is needed."""

    carried: Mapping[Node, tuple[Node, Node]]
    scanned: Mapping[Node, Node]
    collected: Sequence[Node]
    """Its STEPS."""

    @property
    def operands(self) -> list[Node]:
        first, following = ([pair[k] for pair in self.carried.values()] for k in (0, 1))
        return [*first, *self.scanned.values(), *following, *(steps.details[1] for steps in self.collected)]


def _needs(x: Node) -> Sequence[Node]:
    if x.fn == Fn.VARIABLE:
        loop = x.details[0]
        return loop.carried.get(x) or [loop.scanned[x]]
    return x.details[1:2] if x.fn in (Fn.LAST, Fn.STEPS) else x.args


def _place(x: Node) -> tuple[str, int]:
    """Statements keep the order of the spec, as far as they can."""
    return x.details[1].source.name, x.details[1].start


class Statements:
    def __init__(self, roots: Mapping[Node, Flags]) -> None:
        live = dict.fromkeys(reachable(roots, _needs))
        self.loops = {
            loop: LiveLoop(
                {x: pair for x, pair in loop.carried.items() if x in live},
                {x: array for x, array in loop.scanned.items() if x in live},
                [x for x in live if x.fn == Fn.STEPS and x.details[0] is loop],
            )
            for loop in dict.fromkeys(x.details[0] for x in live if x.fn in (Fn.LAST, Fn.STEPS))
        }
        cited = sorted((x for x in live if x.fn == Fn.NAMED and x.details[1]), key=_place)
        self.order: list[Node | Loop] = [x for (x,) in components(list[Node | Loop]([*cited, *roots]), self.operands)]
        self.users: dict[Node | Loop, list[Node | Loop]] = {x: [] for x in self.order}
        self.flags: dict[Node | Loop, Flags] = dict(roots.items())
        self.owners: dict[Node | Loop, Node] = {}
        """The first named node that each goes into."""
        for user in reversed(self.order):
            self._visit(user)
        self.stated = {x for x in self.order if isinstance(x, Node) and self._is_stated(x, x in roots)}
        self._roots, self._positions = roots, {x: k for k, x in enumerate(self.order)}

    def operands(self, x: Node | Loop) -> Sequence[Node | Loop]:
        if isinstance(x, Loop):
            return self.loops[x].operands
        return x.details[:1] if x.fn in (Fn.LAST, Fn.STEPS) else x.args

    def _visit(self, user: Node | Loop) -> None:
        is_named = isinstance(user, Node) and user.fn == Fn.NAMED
        if is_named and isinstance(user, Node):
            self.owners[user] = user
        for k, x in enumerate(self.operands(user)):
            flags = self.flags[user]
            if isinstance(user, Node) and user.fn == Fn.CHOOSE and k:
                flags |= {(user.args[0], k == 1)}
            self.flags[x] = self.flags.get(x, flags) & flags
            self.users[x].append(user)
            if user in self.owners:
                self.owners[x] = self.owners[user]

    def _is_stated(self, x: Node, is_root: bool) -> bool:
        if x.fn == Fn.NAMED or _is_free(x):
            return x.fn == Fn.NAMED
        users = self.users[x]
        is_hoisted = any(isinstance(user, Node) and user.home is not x.home for user in users)
        is_step = any(isinstance(user, Loop) and x.home is user for user in users)
        return len(users) + is_root > 1 or is_hoisted or is_step

    def may_overwrite(self, new: Node, old: Node) -> bool:
        """Is `old` last read by the statement of `new`, or before it?"""
        is_argument = old.fn == Fn.INPUT and old.details[0] == Source.ARGUMENT
        same = [x for x in self.order if isinstance(x, Node) and x.fn == Fn.INPUT and x.details[1:] == old.details[1:]]
        readers = (reader for x in (same if is_argument else [old]) if x in self.users for reader in self._readers(x))
        return new in self.stated and new.home is old.home and all(k <= self._positions[new] for k in readers)

    def _readers(self, x: Node | Loop) -> Iterator[int]:
        """The positions of the statements that it is written out in."""
        if x in self._roots:
            yield len(self.order)
        for user in self.users[x]:
            yield from [self._positions[user]] if user in self.stated or isinstance(user, Loop) else self._readers(user)


def _is_free(x: Node) -> bool:
    """Does it cost nothing to write again?"""
    if x.fn == Fn.PERMUTE or (x.fn == Fn.INDEX and _only_adds_axes(x)):
        return _is_free(x.args[0])
    is_plain = x.fn == Fn.FULL or (x.is_number and x.fn in (Fn.APPLY, Fn.CAST))
    return x.fn in _ATOMS or (is_plain and all(operand.fn in _ATOMS or operand.fn == Fn.CAST for operand in x.args))


def _only_adds_axes(x: Node) -> bool:
    kept = [item for item in x.details if item is not None]
    return all(isinstance(item, Slice) and item.count == size for item, size in zip(kept, x.args[0].shape, strict=True))
