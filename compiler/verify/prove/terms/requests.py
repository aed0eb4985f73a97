"""The requests of ir/theory.py that integrate over whole tensors.

A name may hide that it depends on a bound tensor. So such a request is first a PENDING atom over the tensor's own
elements, and is `closed` once every name that depends on them has been unfolded. Such a tensor is given by the location
of its first element.
"""

from __future__ import annotations

from . import binders as b
from . import kinds, tensors
from .integration import integral_over
from .polynomial import Atom, Poly, atom


def pending_integral(body: Poly, space: Poly, w: Poly) -> Poly:
    return atom(kinds.PENDING, body, space, w).poly


def pending_chain(step: Atom, kernel: Poly, space: Poly, u: Poly, v: Poly, *ends: Poly) -> Poly:
    """`ends` are the last four arguments of a COMPOSED."""
    return b.closed(kinds.PENDING, [step], kernel, space, u, v, *ends).poly


def closed(request: Atom) -> Poly:
    steps, (body, space, *rest) = b.opened(request)
    variables = [tensors.variable_in(space) for _ in range(2 if steps else 1)]
    for variable, first in zip(variables, rest, strict=False):
        body = tensors.abstracted(body, first.factors[0][0], variable, space)
    if steps:
        return b.closed(kinds.COMPOSED, [*steps, *variables], body, space, *rest[2:]).poly
    return integral_over({variables[0]: space}, body)
