"""LaTeX to the MathML that browsers draw without a script. The markup is written here, so text stays text."""

from __future__ import annotations

import html
import unicodedata
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_ATTRIBUTES = {"stretchy", "fence", "form", "width", "linethickness", "accent", "minsize", "maxsize", "displaystyle"}
_ALPHABETS = {
    "bold": "BOLD", "bold-italic": "BOLD ITALIC", "script": "SCRIPT", "double-struck": "DOUBLE-STRUCK",
}  # fmt: skip
_SCRIPTED = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
_OPENING, _CLOSING = tuple("([{⟨⌊⌈"), tuple(")]}⟩⌋⌉|‖!")
_BARS, _JOINTS = ("|", "‖"), tuple("=≤≥<>≈+−,")


def mathml(latex: str) -> Markup:
    """A browser cannot break a line inside a formula, so it gets one piece for each term."""
    row = convert_to_element(latex, display="block")[0]
    _space_as_tex(row)
    pieces = [""]
    for child in row:
        is_joint = child.tag == "mo" and _head(child)[1] in _JOINTS and child.get("form") != "prefix" and any(pieces)
        if is_joint:
            child.set("form", "infix")
        pieces[-1] += _markup(child) + ("<mrow></mrow>" if is_joint else "")
        if is_joint or child.get("width") == "2em":
            pieces.append("")
    return Markup("<span>" + "<wbr/>".join(f'<math displaystyle="true">{x}</math>' for x in pieces) + "</span>")


def as_written(latex: str) -> Markup:
    """An author's formula may be broken in any way. It is then shown as text."""
    try:
        return mathml(latex)
    except Exception:  # the converter's errors have no common class
        return Markup("<code>{}</code>").format(latex)


def _markup(element: Element) -> str:
    _space_as_tex(element)
    text, variant = html.unescape(element.text or ""), element.get("mathvariant", "")
    kept = {name: value for name, value in element.items() if name in _ATTRIBUTES}
    if element.tag == "mover" and element[1].tag == "mo":
        kept["accent"] = "true"
    if text in _BARS and not element.get("fence"):
        kept |= {"stretchy": "false", "lspace": "0", "rspace": "0"}
    kept |= {"mathvariant": variant} if variant == "normal" else {}
    kept |= {"class": "left"} if element.get("columnalign") == "left" else {}
    attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in kept.items())
    inside = html.escape("".join(_styled(letter, variant) for letter in text)) + "".join(map(_markup, element))
    tag = "mo" if text in ("~", "′") else element.tag
    return f"<{tag}{attributes}>{inside.replace('~', '∼')}</{tag}>"


def _styled(letter: str, variant: str) -> str:
    """Browsers know no font but the normal one, and take Unicode's mathematical letters in its place."""
    words = [word for word in unicodedata.name(letter, "").split() if word not in ("LATIN", "GREEK", "LETTER")]
    try:
        return unicodedata.lookup(f"MATHEMATICAL {_ALPHABETS[variant]} {' '.join(words)}")
    except KeyError:
        return letter


def _head(element: Element) -> tuple[str, str]:
    """The tag and the text of an element, or of the base of its scripts."""
    while element.tag in _SCRIPTED or (element.tag == "mrow" and len(element) and element[0].get("fence")):
        element = element[0]
    return element.tag, html.unescape(element.text or "")


def _space_as_tex(row: Element) -> None:
    """A function's name stands apart from a bare argument alone, and a sign after an operator clings to its term."""
    children = list(row) if row.tag in ("mrow", "mtd", "mstyle") else []
    for position, child in reversed(list(enumerate(children))):
        tag, text = _head(child)
        if tag in ("mi", "mo") and text.isalpha() and text[1:] and text != "mod":
            if child.tag == "mo" or (len(child) and child[0].tag == "mo" and text not in ("max", "min", "lim")):
                (child[0] if len(child) else child).tag = "mi"
            if position + 1 < len(children) and _is_operand(children[position + 1]):
                row.insert(position + 1, Element("mspace", width="0.17em"))
            if position and (_is_operand(children[position - 1]) or _head(children[position - 1])[1] in _CLOSING):
                row.insert(position, Element("mspace", width="0.17em"))
        elif text == "−" and position and (before := children[position - 1]).tag == "mo":
            child.set("form", "infix" if _head(before)[1] in _CLOSING else "prefix")


def _is_operand(element: Element) -> bool:
    tag, text = _head(element)
    return tag not in ("mo", "mspace") and text not in _OPENING
