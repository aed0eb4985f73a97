"""Chooses the tensors that get a line of their own. The rest are written out where they are read.

A tensor is inlined if the derivation gets no longer for it. A line costs more if it needs a name that the user has not
given, and no line may grow beyond what can be taken in at a glance.
"""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from sympy import Expr

from eqc.compiler.analysis.dependence import components
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, Read, is_op, nodes, reads
from eqc.compiler.ir.kinds import Combine, Role
from eqc.compiler.ir.program import Axis, Equation, indices, reachable
from eqc.compiler.ir.traversal import substitute, transform
from eqc.compiler.render.derivation.backward import Passes

from . import notation
from .binders import Formula, Known, World, inlined
from .gather_form import formula
from .identities import Identity, consequences
from .simplify import Simplifier

NEW_NAME, OWN_NAME = 7, 2
"""What a line costs beyond its symbols."""
CANCELLED = 3
"""A line that has a name of the user's goes early only if about this much cancels."""
LONGEST = 24


class Selection:
    def __init__(self, passes: Passes, named: set[str], briefly: Container[str] = ()) -> None:
        """The functions in `briefly` are differentiated with a prime, unless the derivative is short."""
        self.passes, self.named, self.briefly = passes, named, briefly
        self.top = Known(World.of(passes.program))
        self.lines: dict[str, Formula] = {}
        self._written: dict[str, Formula | None] = {}
        self.plain = self.forward = self.backward = Simplifier(self._weight)
        found = list(self._identities())
        self.backward = Simplifier(self._weight, found, self._unfolded)
        self.forward = Simplifier(self._weight, (x for x in found if all(r.name in named for r in reads(x.value))))

    def _weight(self, name: str) -> float:
        return 1 if name in self.named or name in self.passes.adjoints else 2

    def _is_hidden(self, name: str) -> bool:
        return name not in self.named and name not in self.passes.adjoints

    def written(self, name: str) -> Formula | None:
        """A tensor's formula, with the copies and deltas that it reads put in. None while that is being found."""
        if name not in self._written:
            self._written[name] = None
            found = formula(self.passes, name)
            body = self._without_copies(found.body)
            known = self.top.over(found.axes)  # an adjoint waits for the identities, which need its factors together
            self._written[name] = Formula(found.axes, body if name in self.passes.adjoints else self.plain(body, known))
        return self._written[name]

    def _without_copies(self, body: Expr) -> Expr:
        hidden = {read.name: self.written(read.name) for read in reads(body) if self._is_hidden(read.name)}
        copies = {name: found for name, found in hidden.items() if found and self._is_copy(name, found)}
        return inlined(body, copies)

    def _unfolded(self, expr: Expr) -> Expr:
        """With the one definition of each tensor put in, and the sums that those are made of."""
        program = self.passes.program
        for wanted in (Combine.ASSIGN, Combine.SUM):
            own = {read.name: program.definitions.get(read.name, ()) for read in reads(expr)}
            names = (n for n, x in own.items() if len(x) == 1 and x[0].op == wanted and self._is_plain(x[0]))
            found = {n: self.written(n) for n in names if n not in self.passes.adjoints and n not in self.passes.calls}
            expr = inlined(expr, {name: formula for name, formula in found.items() if formula})
        return expr

    def _is_copy(self, name: str, found: Formula) -> bool:
        body = found.body
        ties = (x.args[0] for x in nodes(body) if is_op(x, notation.WHEN) and is_op(x.args[0], ops.EQ))
        delta = any(set(tie.args) <= set(indices(found.axes)) for tie in ties)
        small = not reads(body) or isinstance(body.as_coeff_Mul()[1], Read) or (delta and self.plain.cost(body) < 8)
        return small and name not in self.passes.calls and all(read.name != name for read in reads(body))

    def _identities(self) -> Iterator[Identity]:
        program = self.passes.program
        for equation in program.equations:
            name = equation.tensor
            if (
                equation.op == Combine.ASSIGN
                and (name in self.named or name in self.passes.calls)
                and self._is_plain(equation)
            ):
                known = self.top.over(equation.loops).where(equation.guard)
                body = self.plain(self._without_copies(equation.body), known)
                for part, value in consequences(body, Read(name, *equation.at)):
                    yield Identity(part, value, equation.loops, equation.guard)
        for equation, others in self.passes.quotients:
            body = self._without_copies(equation.body)
            whole = Read(equation.tensor, *equation.at)
            yield Identity(others, whole / body, equation.loops, equation.guard, divides=True)

    def _is_plain(self, equation: Equation) -> bool:
        """Is it arithmetic on tensors that can be written down?"""
        sources = (self.passes.program.tensors[read.name] for read in equation.reads)
        drawn = any(tensor.role == Role.RANDOM and tensor.name not in self.named for tensor in sources)
        return (
            not drawn
            and equation.tensor not in self.passes.means
            and not is_op(equation.body, ops.INTEGRAL, ops.EXPECTED)
        )

    def choose(self, roots: Sequence[str], exact: Container[str] = (), closed: bool = False) -> None:
        """Find the lines that the roots need. Those that are `exact` must vary with each name as their tensors do.

        For a `closed` form all is inlined that can be, and a root that is an element of a recurrence takes one step.
        """
        self.exact = exact
        self._load(roots, self.passes.adjoints)
        self._prime()
        inner = [name for name in self._order(roots) if name in self.passes.adjoints and name not in roots]
        inner = [name for name in inner if not self._is_reshaped(name)]
        own = [n for n in inner if n in self.passes.derivatives and self.passes.derivatives[n].by.name in self.named]
        arguments = {
            x.name
            for mark in self.passes.calls.values()
            if mark.args[3].args
            for x in mark.args[4:]
            if isinstance(x, Read)
        }
        whole = {name for name, derivative in self.passes.derivatives.items() if derivative.by.name in arguments}
        self._settle(roots, {n: OWN_NAME if n in own else 0 if n in whole else NEW_NAME for n in inner}, own)
        if closed:
            self._settle(roots, dict.fromkeys(inner, math.inf), longest=4 * LONGEST)
            for root in (root for root in roots if isinstance(self.lines[root].body.as_coeff_Mul()[1], Read)):
                for name in self._needs(root):
                    self._inline(name, [root], math.inf, math.inf)
        shown = (self.passes.derivatives[n] for n in self._order(roots) if n in self.passes.derivatives)
        roots = [*roots, *(x.name for d in shown for x in (d.of, d.by) if self._is_hidden(x.name))]
        self._load([*self.lines, *roots], self.passes.program.tensors.keys() - set(self.named))
        hidden = (n for n in self._order(roots) if self._is_hidden(n) and n not in roots)
        self._settle(
            roots, {n: NEW_NAME / 2 for n in hidden if not is_op(self.lines[n].body, notation.ARGMAX, notation.ARGMIN)}
        )
        self.chosen = {name: self.lines[name] for name in self._order(roots)}

    def _is_reshaped(self, name: str) -> bool:
        """Is it the gradient of a flattened tensor? It is indexed by arithmetic, which would hide a matrix product."""
        derivative = self.passes.derivatives.get(name)
        found = derivative and self._is_hidden(derivative.by.name) and self.written(derivative.by.name)
        return bool(found and is_op(found.body, notation.BUILTIN) and found.body.args[0].name == "concat")

    def _load(self, names: Iterable[str], through: Container[str]) -> None:
        def needs(name: str) -> list[str]:
            if name not in self.lines:
                found = self.written(name)
                assert found is not None
                self.lines[name] = self._simplified(name, found.axes, found.body)
            return [read.name for read in reads(self.lines[name].body) if read.name in through]

        reachable(names, needs)

    def _simplified(self, name: str, axes: tuple[Axis, ...], body: Expr) -> Formula:
        if name in self.exact:
            return Formula(axes, self.plain(body, self.top.over(axes)))
        body = transform(body, lambda node: node.args[0] if is_op(node, ops.SG) else node)
        return Formula(
            axes, (self.backward if name in self.passes.adjoints else self.forward)(body, self.top.over(axes))
        )

    def _needs(self, name: str) -> list[str]:
        return [read.name for read in reads(self.lines[name].body) if read.name in self.lines]

    def _order(self, roots: Iterable[str]) -> list[str]:
        return [name for group in components(roots, self._needs) for name in group]

    def _prime(self) -> None:
        """Write g f′[z] where the chain rule through a function of the library is long."""
        for name, derivative in self.passes.derivatives.items():
            uses = self.passes.program.readers[derivative.by.name]
            mark = self.passes.calls.get(uses[0].tensor) if len(uses) == 1 else None
            if name not in self.lines or mark is None or mark.args[1].name not in self.briefly:
                continue
            line, call = self.lines[name], self.written(uses[0].tensor)
            outer = [read for read in reads(line.body) if read.name in self.passes.adjoints]
            if call and len(outer) == 1 and mark.args[4:] == (derivative.by,) and not mark.args[3].args:
                if indices(call.axes) != derivative.by.args:
                    continue
                if self.backward.cost(line.body) > 5 and uses[0].reads == (derivative.by,) and uses[0].guard == TRUE:
                    at = dict(zip(indices(self.passes.program.tensors[name].axes), indices(line.axes), strict=True))
                    slope = substitute(call.body.func(call.body.args[0].func(ONE), *call.body.args[1:]), at)
                    self.lines[name] = Formula(line.axes, outer[0] * slope)

    def _settle(
        self, roots: Sequence[str], prices: Mapping[str, float], own: Container[str] = (), longest: int = LONGEST
    ) -> None:
        """What is free goes first, then what needs a new name, and last what has a name of the user's `own`."""
        live = self._order(roots)

        def goes(name: str, stage: int) -> bool:
            nonlocal live
            readers = [reader for reader in live if name in self._needs(reader)]
            saved = self.backward.cost(self.lines[name].body)
            if name in own and (stage < 2 or readers[1:]):
                saved = max(0 if stage else -0.1, -math.inf if readers[1:] else saved - CANCELLED)
            elif stage:
                saved += prices[name]
            if not readers or name in readers or not self._inline(name, readers, saved, longest / (1 + (name in own))):
                return False
            live = self._order(roots)
            for source in (source for source in self._needs(name) if source in own):
                goes(source, 0)  # it may cancel now, and could not once its reader is part of a longer line
            return True

        for stage in range(3):
            while sum(goes(name, stage) for name in prices):
                pass

    def _inline(self, name: str, readers: Iterable[str], saved: float, longest: float) -> bool:
        """Unless the readers grow by more than is `saved`."""
        cost, found, new = self.backward.cost, self.lines[name], {}
        for reader in readers:
            old = self.lines[reader]
            body = inlined(old.body, {name: found})
            new[reader] = self._simplified(reader, old.axes, body)
            after, before = cost(new[reader].body), cost(old.body)
            saved -= after - before
            if after > max(longest, before + 3, cost(found.body) + 3):
                return False
        if saved >= 0:
            self.lines |= new
        return saved >= 0
