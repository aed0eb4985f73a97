"""Whether one side of a link is O or o of the other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from sympy import Expr

from eqc.compiler.ir.expr import INFINITY, Read, symbols
from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.ir.theory import Approach
from eqc.compiler.verify.prove.inequalities import with_plain_roots
from eqc.compiler.verify.prove.tactics import Tactics
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.polynomial import ONE, ZERO, Atom, NoProof, Number, Poly, term
from eqc.compiler.verify.prove.theories.context import Context, Fact
from eqc.compiler.verify.prove.theories.intervals import NONZERO
from eqc.compiler.verify.prove.theories.stationary_points import Unknown
from eqc.compiler.verify.prove.unfold import Unfolder

from .bound_tensors import BoundTensor, hides, written_out
from .expansions import Expansion, NoValues, Undecided
from .limits import Tendency, by_cases, is_bounded, limit
from .series import Imprecise

_TO_SEE_A_ZERO = 5
"""The precision of the series that shows the right side not to be 0."""


def has_order(
    unfolder: Unfolder, tactics: Tactics, sides: Sequence[Poly], approach: Approach, vanishes: bool, context: Context
) -> bool:
    """If `vanishes`, the quotient of the sides must tend to 0, and else stay bounded."""
    left, right = (written_out(side, unfolder) for side in sides)
    if isinstance(approach.variable, Read):
        if hides(left, approach.variable.name, unfolder) or hides(right, approach.variable.name, unfolder):
            return False
        tensor = BoundTensor(approach.variable.name, unfolder, tactics)
        along = _along_a_ray if tensor.unknown.ends else _along_the_line
        left, right, tendency = along(tensor, left, right, approach, context)
        moves: Callable[[Atom], bool] = tensor.unknown.owns
    else:
        tendency = _of_a_size(unfolder, left, right, approach, context)
        moves = {tendency.x}.__contains__
    if not _moves_alone(tactics, moves, tendency, context):
        return False

    def works(here: Context) -> bool:
        quotient = left * _reciprocal(tactics, right, tendency, here)
        here = tactics.prepared(left, here, 0)[1]
        return (
            limit(tactics, quotient, tendency, here) == ZERO
            if vanishes
            else is_bounded(tactics, quotient, tendency, here)
        )

    tactics.note("expand the remainder in a series")
    return by_cases(tactics, works, context)


def _moves_alone(tactics: Tactics, moves: Callable[[Atom], bool], tendency: Tendency, context: Context) -> bool:
    """Do the assumptions let all else stay as it is? m ≤ n does as n grows, and n ≤ m does not."""

    def is_tie(p: Poly) -> bool:
        others = (a for a in p.inner(kinds.ELEMENT, kinds.SIZE) if not moves(a))
        is_size = tendency.x.kind == kinds.SIZE
        return any(map(moves, p.atoms)) and any(is_size or a.kind == kinds.ELEMENT for a in others)

    def holds_in_the_end(fact: Fact) -> bool:
        if fact.variables or any(a.args for a in fact.of.atoms if moves(a)):
            return False
        p = b.rewrite(fact.of, moves, lambda _: tendency.x.poly)
        expansions = (
            Expansion(tactics, context, tendency.x, tendency.point, side, _TO_SEE_A_ZERO) for side in tendency.sides
        )
        with suppress(Imprecise, Undecided):
            return all(x.lead(x.of(p), fact.signs)[2] <= fact.signs for x in expansions)
        return False

    met = {fact.of for fact in context.facts if is_tie(fact.of) and holds_in_the_end(fact)}
    return all(p in met for p in context.statements() if is_tie(p))


def _reciprocal(tactics: Tactics, p: Poly, tendency: Tendency, context: Context) -> Poly:
    """It must not be 0 near the point, where the quotient would say nothing of the remainder."""
    p = tactics.levels[0](*with_plain_roots(p, context, tactics.levels[0]))
    for side in tendency.sides:
        expansion = Expansion(tactics, context, tendency.x, tendency.point, side, _TO_SEE_A_ZERO)
        try:
            with suppress(NoValues):
                if 0 in expansion.lead(expansion.of(p), NONZERO)[2]:
                    raise NoProof
        except Imprecise:
            raise NoProof from None
    return f.power(p, -1)


def _along_the_line(
    tensor: BoundTensor, left: Poly, right: Poly, approach: Approach, context: Context
) -> tuple[Poly, Poly, Tendency]:
    x = b.fresh(kinds.REAL)
    left, right = (tensor.unknown.put(side, lambda _: x.poly) for side in (left, right))
    if approach.point in (INFINITY, -INFINITY):
        return left, right, Tendency(x, None, [1 if approach.point == INFINITY else -1])
    point = written_out(tensor.translator.scalar(approach.point, {}), tensor.unfolder)
    if tensor.unknown.occurs_in(point):
        raise NoProof
    sides = [side for side in (1, -1) if side != -approach.side and side in context.signs(tensor.itself(()) - point)]
    return left, right, Tendency(x, point, sides)


def _along_a_ray(
    tensor: BoundTensor, left: Poly, right: Poly, approach: Approach, context: Context
) -> tuple[Poly, Poly, Tendency]:
    """The tensor is r u, for a u of length 1. Every norm of it is then of the order of r."""
    r, simplify = b.fresh(kinds.REAL), tensor.tactics.levels[0]
    right = with_plain_roots(simplify(right, context), context, simplify)[0]
    if approach.point != 0 or len(right.terms) != 1:
        raise NoProof
    ((monomial, _),) = right.terms.items()
    w = tensor.unknown
    scale = term((r, _degree(a, w) * e) if w.occurs_in(a.poly) else (a, e) for a, e in monomial)
    return w.put(left, lambda at: r.poly * tensor.itself(at)), scale, Tendency(r, ZERO, [1], w.owns)


def _degree(norm: Atom, w: Unknown) -> Number:
    """It must be a norm of the whole tensor, or a power of one."""
    if norm.kind == kinds.OPAQUE and norm.name == MatrixOp.SPECTRAL_NORM and norm.args[0].single:
        variables, (each, *sizes) = b.opened(norm.args[0].single)
        guard = Unknown("", tuple((ONE, size) for size in sizes)).inside([v.poly for v in variables])
        each = f.absolute(each)
    elif norm.kind in (kinds.SUM, kinds.MAX):
        variables, (body, *rest) = b.opened(norm)
        guard = rest[0] if rest else term(x for x in body.factors if x[0].kind in kinds.INDICATORS)
        each = body if rest else term(x for x in body.factors if x not in guard.factors)
    else:
        raise NoProof
    (a, e), *others = each.factors
    entry = a.args[0].single if a.kind == kinds.ABS else a if e % 2 == 0 else None
    if others or each != term([(a, e)]) or e < 0 or not (entry and w.owns(entry)) or len(variables) != len(w.ends):
        raise NoProof
    if set(entry.args) != {v.poly for v in variables} or guard != w.inside(entry.args):
        raise NoProof
    return e


def _of_a_size(unfolder: Unfolder, left: Poly, right: Poly, approach: Approach, context: Context) -> Tendency:
    """Nothing else may have to change as it grows."""
    size, program = unfolder.translator.scalar(approach.variable, {}).single, unfolder.graph.program
    atoms = left.atoms | right.atoms
    names = {name for a in atoms if a.kind == kinds.ELEMENT for name in unfolder.graph.ancestors(f.tensor_of(a))}
    tensors = [program.tensors[name] for name in names]
    limits: list[Expr | None] = [end for tensor in tensors for axis in tensor.axes for end in (axis.lo, axis.hi)]
    limits += [end for tensor in tensors for end in (tensor.domain.lo, tensor.domain.hi)]
    is_tied = any(end is not None and approach.variable in symbols(end) for end in limits)
    is_tied |= any(a.kind == kinds.SYMBOL or unfolder.can_unfold(a) for a in atoms)
    if not size or is_tied or approach.point != INFINITY or size in context.values:
        raise NoProof
    return Tendency(size, None, [1])
