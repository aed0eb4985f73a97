"""A tree as terminal text, or as LaTeX. The language is LaTeX too, so that printer avoids all that it would refuse."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence

from eqc.compiler.elaborate.names.scopes import Stem, is_one_glyph
from eqc.grammar.vocabulary import ACCENTS, GREEK, OPERATOR_NAMES

from . import layout_tree
from .layout_tree import Fence, Node, ProductKind

CHAIN, SUM, BIG, ELEMENTS, PRODUCT, QUOTIENT, POWER, ATOM = range(8)
"""How tightly a formula binds. One that binds less tightly than its position needs gets brackets."""

_BELOW = dict(zip("0123456789+−aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
_ABOVE = dict(zip("0123456789+−()inᵀ*†", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱⁿᵀ*†", strict=True))
_SIGNS = {"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "∧": r"\land", "∨": r"\lor", "mod": r"\bmod", "⊗": r"\otimes"}
_TEXT_FENCES = {
    Fence.ABS: ("|", "|"), Fence.NORM: ("‖", "‖"), Fence.FROBENIUS_NORM: ("‖", "‖_F"),
    Fence.SPECTRAL_NORM: ("‖", "‖₂"), Fence.FLOOR: ("⌊", "⌋"),
}  # fmt: skip
_FENCES = {
    Fence.ABS: (r"\lvert", r"\rvert", ""), Fence.NORM: (r"\lVert", r"\rVert", ""),
    Fence.FROBENIUS_NORM: (r"\lVert", r"\rVert", "_F"), Fence.SPECTRAL_NORM: (r"\lVert", r"\rVert", "_2"),
    Fence.FLOOR: (r"\lfloor", r"\rfloor", ""),
}  # fmt: skip
_HIDDEN_FUNCTIONS = (Stem("sigma"), Stem("Gamma"), Stem("1"))
"""After these a bracket could make a call."""


class Printer:
    """What the formats share: where brackets go."""

    minus, dot, hadamard, dots, member = "−", " ", " ⊙ ", "…", "∈"
    quotient = QUOTIENT

    def __call__(self, node: Node, least: int = CHAIN) -> str:
        return self.bracket(self.text(node), node) if self.binding(node) < least else self.text(node)

    def binding(self, node: Node) -> int:
        match node:
            case layout_tree.Product(factors=factors, kind=kind):
                if kind in (ProductKind.ELEMENTWISE, ProductKind.SCALED):
                    return ELEMENTS
                return BIG if isinstance(factors[-1], layout_tree.Big) else PRODUCT
            case layout_tree.Fraction() | layout_tree.Partial():
                return self.quotient
            case layout_tree.Sign(text=text):
                return PRODUCT if "·" in text else POWER if "⁻" in text else ATOM
        return {layout_tree.Chain: CHAIN, layout_tree.Sum: SUM, layout_tree.Big: BIG, layout_tree.Power: POWER}.get(
            type(node), ATOM
        )

    def text(self, node: Node) -> str:
        match node:
            case layout_tree.Sum(terms=terms, negated=negated):
                signs = [f" {self.minus} " if minus else " + " for minus in negated]
                signs[0] = self.minus if negated[0] else ""
                return "".join(sign + self(term, BIG) for sign, term in zip(signs, terms, strict=True))
            case layout_tree.Product(factors=factors, kind=ProductKind.ELEMENTWISE):
                return self.hadamard.join(
                    self(x, POWER if isinstance(x, layout_tree.Fraction) else QUOTIENT) for x in factors
                )
            case layout_tree.Product(factors=factors):
                least = {layout_tree.Big: BIG, layout_tree.Fraction: POWER}.get(type(factors[-1]), QUOTIENT)
                last = self(factors[-1], ELEMENTS if node.kind == ProductKind.SCALED else least)
                texts = [*(self(factor, POWER) for factor in factors[:-1]), last]
                pairs = zip(factors, factors[1:], texts[1:], strict=False)
                return texts[0] + "".join((self.dot if _may_be_call(*pair) else " ") + pair[2] for pair in pairs)
            case layout_tree.Chain(operands=operands, signs=signs):
                texts = [self._operand(operand, signs[0]) for operand in operands]
                joins = (sign if sign == ":" else f" {self.sign(sign)} " for sign in signs)
                return texts[0] + "".join(join + text for join, text in zip(joins, texts[1:], strict=True))
            case layout_tree.Call(function=function, arguments=arguments):
                return self.name(function, True) + self.bracket(", ".join(map(self, arguments)), node, "[]")
            case layout_tree.Element(of=of, items=items):
                return (self(of) if isinstance(of, layout_tree.Call) else self.bracket(self(of), of)) + self.below(
                    items
                )
            case layout_tree.Power(
                base=layout_tree.Power(base=matrix, exponent=layout_tree.MINUS_ONE, each=False),
                exponent=layout_tree.TRANSPOSE,
            ):
                return self.own(layout_tree.Power(matrix, layout_tree.negated(layout_tree.TRANSPOSE)))
            case layout_tree.Name():
                return self.name(node)
            case layout_tree.Quantifier(index=index, members=members):
                listed = [*map(self, members[:-1]), self.dots, self(members[-1])]
                return f"{self(index)} {self.member} {self.braces(', '.join(listed))}"
        return self.own(node)

    def _operand(self, node: Node, sign: str) -> str:
        if sign in "∧∨":
            return self(node, SUM if isinstance(node, layout_tree.Chain) and node.signs[0] in "∧∨" else CHAIN)
        return self(node, POWER if sign in ("mod", "⊗") else SUM)

    def operators(self, big: layout_tree.Big) -> Iterable[tuple[Sequence[layout_tree.Range], Sequence[Node]]]:
        """Indices without limits share one sign. The last sign has the conditions."""
        groups: list[list[layout_tree.Range]] = []
        for bound in big.ranges:
            if groups and bound.lo is None and groups[-1][0].lo is None:
                groups[-1].append(bound)
            else:
                groups.append([bound])
        return [(group, big.conditions if group is groups[-1] else ()) for group in groups]

    def sign(self, text: str) -> str:
        return text

    def braces(self, text: str) -> str:
        return f"{{{text}}}"

    def bracket(self, text: str, node: Node, pair: str = "()") -> str:
        return pair[0] + text + pair[1]

    def below(self, items: Sequence[Node]) -> str:
        raise NotImplementedError

    def name(self, name: layout_tree.Name, called: bool = False) -> str:
        raise NotImplementedError

    def own(self, node: Node) -> str:
        raise NotImplementedError


def _may_be_call(before: Node, after: Node, text: str) -> bool:
    lone = isinstance(getattr(after, "base", None), layout_tree.Name)
    hidden = isinstance(before, layout_tree.Name) and before.stem in _HIDDEN_FUNCTIONS
    return text.startswith(("(", r"\left(")) and (lone or hidden)


def _is_letter(node: Node) -> bool:
    return isinstance(node, layout_tree.Name) and _is_glyph(node) and not (node.below or node.above)


def _is_glyph(name: layout_tree.Name) -> bool:
    return is_one_glyph(name.stem.text) and not name.is_word


class Text(Printer):
    def __init__(self, twins: Iterable[Stem] = ()) -> None:
        """Bold is shown only for the `twins`, which name one thing in bold and another in plain type."""
        self.twins = set(twins)

    def _script(self, text: str, small: dict[str, str], mark: str) -> str:
        if all(letter in small for letter in text):
            return "".join(small[letter] for letter in text)
        return mark + (text if text.isalnum() and (len(text) == 1 or text.islower()) else f"{{{text}}}")

    def _items(self, items: Sequence[Node]) -> str:
        texts = [self(item).replace(" ", "" if "mod" not in self(item) else " ") for item in items]
        return ("" if all(map(_is_letter, items)) else ",").join(texts)

    def below(self, items: Sequence[Node]) -> str:
        return self._script(self._items(items), _BELOW, "_")

    def name(self, name: layout_tree.Name, called: bool = False) -> str:
        stem = name.stem
        letter = stem.text if name.is_word else GREEK.get(stem.text, stem.text)
        font = {"cal": "SCRIPT", "blackboard": "DOUBLE-STRUCK"}.get(stem.font)
        if name.bold and (stem in self.twins or name in (layout_tree.ONES, layout_tree.ZEROS) or stem.text in "01I"):
            font = "BOLD"
        above = self._items(name.above)
        return (
            (_in_font(letter, font) if font and len(letter) == 1 else letter)
            + "".join(ACCENTS[accent] for accent in stem.accents)
            + "′" * stem.primes
            + self._script(f"({above})" if name.fenced and above else above, _ABOVE, "^")
            + self.below(name.below)
        )

    def own(self, node: Node) -> str:
        match node:
            case layout_tree.Sign(text=text):
                return text
            case layout_tree.Fraction(above=above, below=below):
                return f"{self(above, PRODUCT)}/{self(below, POWER)}"
            case layout_tree.Partial(of=of, by=by):
                return f"∂{self(of, ATOM)}/∂{self(by, ATOM)}"
            case layout_tree.Power(base=base, exponent=exponent, each=each):
                inner = self.bracket(self(base), base) if getattr(base, "above", ()) else self(base, ATOM)
                return inner + self._script(("⊙" if each else "") + self(exponent).replace(" ", ""), _ABOVE, "^")
            case layout_tree.Fenced(kind=Fence.ROOT, inner=inner):
                return "√" + self(inner, ATOM)
            case layout_tree.Fenced(kind=kind, inner=inner):
                left, right = _TEXT_FENCES[kind]
                return left + self(inner) + right
            case layout_tree.Cases(values=values, conditions=conditions):
                tests = [*(f"if {self(condition)}" for condition in conditions), "otherwise"]
                return self.braces("; ".join(f"{self(x)} {test}" for x, test in zip(values, tests, strict=False)))
            case layout_tree.Stack(rows=rows):
                return f"[{'; '.join(map(self, rows))}]"
            case layout_tree.Big(operator=operator, body=body):
                sign = {"sum": "Σ", "prod": "Π"}.get(operator, operator)
                signs = (sign + self._limits(*group) for group in self.operators(node))
                return " ".join([*signs, self(body, BIG if self.binding(body) != ELEMENTS else PRODUCT)])
        raise AssertionError(node)

    def _limits(self, ranges: Sequence[layout_tree.Range], conditions: Sequence[Node]) -> str:
        first = ranges[0]
        if first.lo is None and not conditions:
            return self.below([bound.index for bound in ranges])
        ends = f"={self._items([first.lo])}…{self._items([first.hi])}" if first.lo and first.hi else ""
        tests = f" : {', '.join(map(self, conditions))}" if conditions else ""
        return f"_{{{','.join(self(bound.index) for bound in ranges)}{ends}{tests}}}"


def _in_font(letter: str, font: str) -> str:
    own = unicodedata.name(letter).removeprefix("LATIN ").removeprefix("GREEK ").replace("LETTER ", "")
    for name in (f"MATHEMATICAL {font} {own}", f"{font} {own}"):
        try:
            return unicodedata.lookup(name)
        except KeyError:
            continue
    return letter


class Latex(Printer):
    minus, dot, hadamard, dots, member = "-", r" \cdot ", r" \odot ", r"\dots", r"\in"
    quotient = POWER

    def sign(self, text: str) -> str:
        return _SIGNS.get(text, text)

    def braces(self, text: str) -> str:
        return rf"\{{{text}\}}"

    def bracket(self, text: str, node: Node, pair: Sequence[str] = "()") -> str:
        opening = f"{pair[0]} " if len(pair[0]) > 1 else pair[0]  # a command needs a space after it
        if any(
            isinstance(
                x, layout_tree.Fraction | layout_tree.Partial | layout_tree.Big | layout_tree.Cases | layout_tree.Stack
            )
            for x in layout_tree.walk(node)
        ):
            return rf"\left{opening}{text}\right{pair[1]}"
        return f"{opening}{text}{pair[1]}"

    def _script(self, items: Sequence[Node], mark: str, fenced: bool = False) -> str:
        texts = [self(item) for item in items]
        if len(items) == 1 and isinstance(items[0], layout_tree.Product):  # x_{2j} could have two indices
            texts = [self.dot.join(self(factor, POWER) for factor in items[0].factors)]
        text = "".join(texts) if all(len(x) == 1 and x.isalpha() for x in texts) else ", ".join(texts)
        text = f"({text})" if fenced and text else text
        return "" if not text else mark + (text if len(text) == 1 else f"{{{text}}}")

    def below(self, items: Sequence[Node]) -> str:
        return self._script(items, "_")

    def name(self, name: layout_tree.Name, called: bool = False) -> str:
        stem = name.stem
        text = "\\" + stem.text if stem.text in GREEK and not name.is_word else stem.text
        if not _is_glyph(name):
            command = "mathbf" if name.bold else "operatorname" if called else "mathrm"
            known = called and stem.text in OPERATOR_NAMES - {"argmax", "argmin"} and not name.bold
            text = "\\" + text if known else "\\" + command + "{" + text.replace("_", r"\_") + "}"
        text = rf"\math{ {'cal': 'cal', 'blackboard': 'bb'}[stem.font] }{{{text}}}" if stem.font else text
        if name.bold and _is_glyph(name):
            text = rf"\{'mathbf' if len(text) == 1 else 'boldsymbol'}{{{text}}}"
        for accent in stem.accents:
            text = rf"\{accent}{{{text}}}"
        return text + "'" * stem.primes + self._script(name.above, "^", name.fenced) + self.below(name.below)

    def own(self, node: Node) -> str:
        match node:
            case layout_tree.Sign(text=text, latex=latex):
                return latex or text
            case layout_tree.Fraction(above=above, below=below):
                return rf"\frac{{{self(above)}}}{{{self(below)}}}"
            case layout_tree.Partial(of=of, by=by):
                return rf"\frac{{\partial {self(of, ATOM)}}}{{\partial {self(by, ATOM)}}}"
            case layout_tree.Power():
                return self._power(node)
            case layout_tree.Fenced(kind=Fence.ROOT, inner=inner):
                return rf"\sqrt{{{self(inner)}}}"
            case layout_tree.Fenced(kind=kind, inner=inner):
                return self.bracket(self(inner), inner, _FENCES[kind]) + _FENCES[kind][2]
            case layout_tree.Cases(values=values, conditions=conditions):
                tests = [*map(self, conditions), r"\text{otherwise}"]
                rows = r" \\ ".join(f"{self(x)} & {test}" for x, test in zip(values, tests, strict=False))
                return rf"\begin{{cases}} {rows} \end{{cases}}"
            case layout_tree.Stack(rows=rows):
                return r"\begin{bmatrix} " + r" \\ ".join(map(self, rows)) + r" \end{bmatrix}"
            case layout_tree.Big(operator=operator, body=body):
                sign = (
                    "\\" + operator if operator in ("sum", "prod", "max", "min") else rf"\operatorname*{{{operator}}}"
                )
                signs = (sign + self._limits(*group) for group in self.operators(node))
                whole = (
                    BIG
                    if operator == "sum" and self.binding(body) != ELEMENTS
                    else PRODUCT
                    if operator == "sum"
                    else POWER
                )
                return " ".join([*signs, self(body, whole)])
        raise AssertionError(node)

    def _power(self, node: layout_tree.Power) -> str:
        base, text = node.base, self(node.base, ATOM)
        logarithm = isinstance(base, layout_tree.Call) and base.function.stem.text == "log"
        inverse = (
            isinstance(base, layout_tree.Call)
            and node.exponent != layout_tree.TRANSPOSE
            and isinstance(node.exponent, layout_tree.Sum)
        )
        named = isinstance(base, layout_tree.Name) and (base.above or base.stem == Stem("e"))
        is_root = isinstance(base, layout_tree.Fenced) and base.kind == Fence.ROOT
        if named or logarithm or inverse or isinstance(base, layout_tree.Cases) or is_root:
            text = self.bracket(text, base)
        elif isinstance(base, layout_tree.Name) and base.stem.primes:
            text = f"{{{text}}}"
        exponent = rf"\odot {self(node.exponent, POWER)}" if node.each else self(node.exponent)
        plain = (exponent.isdigit() and len(exponent) == 1) or node.exponent == layout_tree.TRANSPOSE
        return (
            f"{text}^{exponent}"
            if plain
            else f"{text}^{{({exponent})}}"
            if exponent == "T"
            else f"{text}^{{{exponent}}}"
        )

    def _limits(self, ranges: Sequence[layout_tree.Range], conditions: Sequence[Node]) -> str:
        first, letters = ranges[0], ", ".join(self(bound.index) for bound in ranges)
        tests = r" \land ".join(self._operand(condition, "∧") for condition in conditions)
        if first.lo is None or first.hi is None:
            below = f"{letters} : {tests}" if tests else letters
            return f"_{below}" if len(below) == 1 else f"_{{{below}}}"
        if tests:
            members = self.braces(f"{self(first.lo)}, {self.dots}, {self(first.hi)}")
            return rf"_{{{letters} \in {members} : {tests}}}"
        return f"_{{{letters}={self(first.lo)}}}^{{{self(first.hi)}}}"
