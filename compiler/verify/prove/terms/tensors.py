"""Variables whose value is a whole tensor, their components, and the spaces that they range over.

To put an `array` in the place of such a variable is to put its entries in the place of the components. A tensor
without axes is a real variable, and is its own one component.
"""

from __future__ import annotations

from collections.abc import Sequence

from . import binders as b
from . import constructors as f
from . import kinds
from .polynomial import ONE, ZERO, Atom, Poly, atom, multiply


def space(sizes: Sequence[Poly], integers: tuple[Poly, Poly] | None = None) -> Poly:
    """The components are any real numbers, or else the integers between two ends."""
    return atom(kinds.SPACE, *(integers or (ZERO, ZERO)), *sizes, name=integers is not None).poly


LINE = space(())


def sizes_of(of: Poly) -> tuple[Poly, ...]:
    return of.factors[0][0].args[2:]


def integers_of(of: Poly) -> tuple[Poly, Poly] | None:
    a = of.factors[0][0]
    return (a.args[0], a.args[1]) if a.name else None


def variable_in(of: Poly) -> Atom:
    return b.fresh(kinds.TENSOR if sizes_of(of) else kinds.REAL)


def component(w: Atom, *at: Poly) -> Poly:
    """Its axes count from 1."""
    return entry(w.poly, *at)


def entry(tensor: Poly, *at: Poly) -> Poly:
    """Of a variable, an array or a number."""
    return b.component(tensor, *at) if at else tensor


def position_in(of: Poly) -> tuple[b.Variables, tuple[Poly, ...], Poly]:
    """A new index for each axis, the same as subscripts, and the indicator that they lie on the axes."""
    variables = tuple(b.fresh() for _ in sizes_of(of))
    at = tuple(variable.poly for variable in variables)
    return variables, at, multiply(f.within(ONE, i, size) for i, size in zip(at, sizes_of(of), strict=True))


def value(variables: b.Variables, body: Poly, of: Poly) -> Poly:
    """The member of a space whose entry at the variables is `body`."""
    return b.array(variables, body, sizes_of(of)) if variables else body


def whole(w: Atom, of: Poly) -> Poly:
    """A variable as the argument of a function."""
    variables, at, _ = position_in(of)
    return value(variables, component(w, *at), of)


def zero(of: Poly) -> Poly:
    return value(position_in(of)[0], ZERO, of)


def shape_of(argument: Poly) -> tuple[Poly, ...]:
    """The sizes of an array. A number has none."""
    return argument.single.args[1:] if argument.single and argument.single.kind == kinds.ARRAY else ()


def abstracted(p: Poly, first: Atom, w: Atom, of: Poly) -> Poly:
    """With components of `w` for a tensor's elements, along its last axes and from the location `first`."""
    leading = len(first.args) - len(sizes_of(of))

    def own(a: Atom) -> Poly:
        at = (subscript - lo + 1 for subscript, lo in zip(a.args[leading:], first.args[leading:], strict=True))
        return component(w, *at)

    return b.rewrite(p, lambda a: a.kind == kinds.ELEMENT and a.name == first.name, own)
