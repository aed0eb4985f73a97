"""What makes a reading a poor witness, against the page or for it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from eqc.compiler.elaborate.names.scopes import Stem
from eqc.grammar import syntax as s

from . import calculus, ranges
from .events import is_probability
from .ranks import Form, Ranks
from .slices import Slice, index_letters
from .symbols import MOMENTS, Key, Kind, items_of, mention_in, mentions, shown, walk, word_of

_ANNOTATED = re.compile(r"\\(under|over)brace.*\}\s*[_^]\{?\s*(=|0\}|1\}|0\b|\\delta)|\\cancel", re.DOTALL)


def has_idle_derivative(own: Slice, sides: Sequence[s.Node]) -> bool:
    """Is one 0 only for want of a definition? Then the step's truth shows nothing, unless 0 is what it claims."""
    is_idle = False
    for found in calculus.slopes([*sides, *own.bodies()]):
        behind = own.behind(found.of)
        has_parameters = any(key.kind == Kind.DENSITY and key.label for key in behind)
        for name in (name for name in found.by if name.key not in behind and not has_parameters):
            if not all(key.is_declared for key in (name.key, *own.inputs(found.of))):
                own.choices.doubt(f"nothing says how what is differentiated depends on {shown(name.key)}")
                is_idle = True
    return is_idle and all(any(mentions(side)) for side in sides)


def doubt_unrelated(own: Slice, sides: Sequence[s.Node], hypotheses: Sequence[s.Node], has_factors: bool) -> None:
    """An identity brings in no new name. An equation that does states something of it.

    If a distribution `has_factors` with formulas, any name may lie behind it.
    """
    behind = [own.behind([side, *hypotheses]) for side in sides]
    for key in (key for keys in behind for key in keys if key.kind == Kind.FUNCTION and not key.is_declared):
        if key not in own.pieces and not all(key in keys for keys in behind):
            own.choices.doubt(f"nothing else defines {shown(key)}, so this may")
    laws = [[key for key in own.behind(side) if key.kind == Kind.DENSITY] for side in sides]
    for keys, others, other in zip(laws, laws[::-1], sides[::-1], strict=True):
        free = [key for key in keys if key in own.any_laws and not any(_is_kin(key, x) for x in others)]
        if free and any(mentions(other)) and not (others and _averages([*sides, *own.bodies()])):
            own.choices.doubt(f"only one side has {shown(free[0])}, so it may say what that is")
    if laws[0] and has_factors:
        return
    known = own.inputs([sides[0], *hypotheses])
    letters = index_letters([*sides, *own.bodies()])
    new = [key for key in own.inputs(sides[1]) if key not in (*known, *letters) and key.kind != Kind.DENSITY]
    written = {name.key for name in mentions(sides[0])}
    left = [key for key in own.inputs(sides[0]) if key in written and key.kind == Kind.VALUE and not key.is_declared]
    lone = [key for key in left if key not in own.inputs([sides[1], *hypotheses])]
    if lone and not (own.at.relations[1:] or any(calculus.slopes(sides))):
        own.choices.doubt(f"only its left side has {', '.join(map(shown, lone))}, so it may be a condition")
    if new and not all(key.is_declared for key in (*new, *known)):
        own.choices.doubt(f"only its right side has {', '.join(map(shown, new))}, so it may be a condition")


def _is_kin(a: Key, b: Key) -> bool:
    """Pages write p and p_θ for one distribution."""
    return a.stem == b.stem and (a.label == b.label or "" in (a.label, b.label))


def _averages(parts: Sequence[s.Node]) -> bool:
    """Then a distribution may well be on one side alone, as q is in the evidence lower bound."""
    return any(word_of(node) in (*MOMENTS, "D", "sum", "int") for node in walk(parts))


def doubt_broadcast(own: Slice, ranks: Ranks, sides: Sequence[s.Node]) -> None:
    """A formula for numbers is often written with the letters of vectors."""
    forms = [ranks.form(items_of(side)) for side in sides if any(mentions(side))]
    if Form.SCALAR in forms and any(forms) and not any(calculus.slopes(sides)):
        own.choices.doubt("one side is a number and the other is not, so its names may all be numbers")


def doubt_new_index(own: Slice, sides: Sequence[s.Node]) -> None:
    """f(X), where the page defines f(xᵢ), is no single one of those."""
    written = ranges.free_letters(own.at.nodes)
    for key in (key for key in ranges.free_letters(sides) if key not in written):
        own.choices.doubt(f"this reading has an index {shown(key)} that the page has not")


def doubt_undefined(own: Slice, sides: Sequence[s.Node]) -> None:
    """A sequence that nothing defines may be known to converge, and probabilities to add up."""
    limits = (node.sub for node in walk(sides) if isinstance(node, s.Scripted) and word_of(node) == "lim")
    has_limit = any(name.key.is_letter for script in limits for name in mentions(script))
    for key in [key for key in own.inputs(sides) if (key.family and has_limit) or is_probability(key)][:1]:
        own.choices.doubt(f"more may be known of {shown(key)} than was read")


def doubt_remarks(own: Slice, sides: Sequence[s.Node], written: str) -> None:
    """`written` is the left side as the page has it."""
    if _ANNOTATED.search(written):
        own.choices.doubt("what a brace or a stroke says of a term was not read")
    name = mention_in(own.at.members[-1].node)
    if name and name.brackets and name.key.kind == Kind.FUNCTION and any(mentions(name.power)):
        own.choices.doubt(f"the letter above {shown(name.key)} may be a label")
    is_plain = not (own.at.is_comment or own.pieces or any(calculus.slopes(sides)))
    if own.at.is_inline and is_plain and len(inputs := own.inputs(sides)) == 1 and inputs[0].is_capital:
        own.choices.doubt("a sentence may state a property of its matrix")


def doubt_target(own: Slice, sides: Sequence[s.Node]) -> None:
    """Σ yᵢ aᵢ = a_c says that the target y is 1 at c, and 0 elsewhere."""
    left, right = sides
    chosen = set(ranges.free_letters([right])) - set(ranges.free_letters([left]))
    targets = {x.key for x in mentions(left) if x.key.stem in (Stem("y"), Stem("t")) and x.indices} - set(
        own.behind(right)
    )
    if len(chosen) == len(targets) == 1 and any(word_of(node) == "sum" for node in walk(left)):
        own.choices.doubt(f"{shown(targets.pop())} may be 1 at {shown(chosen.pop())}, and 0 elsewhere")
