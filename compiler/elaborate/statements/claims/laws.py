"""`x \\sim N(μ, Σ)` and `p(x) = N(μ, Σ)`, as links between values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from eqc.compiler.elaborate.constructs.families import FAMILIES, Family
from eqc.compiler.elaborate.constructs.probability.declarations import with_argument
from eqc.compiler.elaborate.names.scopes import Scope, unwrap
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve.expressions import read
from eqc.compiler.ir.theory import Relation
from eqc.grammar import syntax as s

from .stated import Stated


def conditional(item: s.Node, scope: Scope) -> Stated | None:
    """`x \\mid z \\sim …` says that x and a draw from that law have the same joint law with z."""
    if not (isinstance(item, s.Chain) and [relation.text for relation in item.relations] == ["∼"]):
        return None
    left = unwrap(item.operands[0])
    left = left.body if isinstance(left, s.Fenced) and left.opening == "(" else left
    if not (isinstance(left, s.List) and left.separators[:1] == ("|",)):
        return None
    x, *known = (read(node, scope) for node in left.items)
    law = read(item.operands[1], scope)
    own, drawn = t.OfLaw(left.span, x, None, None, tuple(known)), t.OfLaw(law.span, x, law, None, tuple(known))
    return Stated(own, Relation.SAME_LAW, drawn, text=item.span.text, whole=item.span)


def links(link: Stated, sign: str) -> Iterator[Stated]:
    """A normal law is its mean, its covariance and its being normal. Any other is that of a fresh draw."""
    x, law = link.left, link.right
    if sign == "=" and isinstance(x, t.Probability):
        yield replace(link, right=with_argument(law, x.events[: x.outcomes]))
    elif sign != "∼":
        yield link
    elif isinstance(law, t.Call) and FAMILIES.get(law.function.key, (None,))[0] == Family.NORMAL:
        for order, word in ((1, "mean"), (2, "covariance")):
            own, stated = t.OfLaw(x.span, x, None, order), t.OfLaw(law.span, x, law, order)
            yield Stated(own, Relation.EQUAL, stated, text=f"{link.text}, in its {word}")
        yield replace(link, relation=Relation.NORMAL, right=x)
    else:
        yield replace(link, right=t.OfLaw(law.span, x, law, None))
