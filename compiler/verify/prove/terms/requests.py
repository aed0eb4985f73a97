"""The requests of ir/theory.py that integrate over whole tensors.

A name may hide that it depends on a bound tensor. So such a request is first a PENDING atom over the tensor's own
elements, and is `closed` once every name that depends on them has been unfolded.
"""

from __future__ import annotations

from . import kinds, tensors
from .integration import integral_over
from .polynomial import Atom, Poly, atom


def pending_integral(body: Poly, space: Poly, first: Poly) -> Poly:
    """`first` is the location of the bound tensor's first element."""
    return atom(kinds.PENDING, body, space, first).poly


def closed(request: Atom) -> Poly:
    body, space, first = request.args
    w = tensors.variable_in(space)
    return integral_over({w: space}, tensors.abstracted(body, first.factors[0][0], w, space))
