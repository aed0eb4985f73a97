"""Polynomials as text in the user's names, for the steps of a proof."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from . import constructors as f
from . import kinds
from .derivatives import locations_of
from .polynomial import ONE, Atom, Monomial, Number, Poly, size_of

_RELATIONS = {kinds.GE: "≥", kinds.GT: ">", kinds.EQ: "=", kinds.NE: "≠"}
_HEADS = {
    kinds.BASE: "",
    kinds.PI: "π",
    kinds.SUM: "Σ",
    kinds.PROD: "Π",
    kinds.INTEGRAL_OVER: "∫",
    kinds.SERIES: "Σ",
    kinds.INTEGRAL: "∫",
    kinds.ARRAY: "",
}
_LETTERS = "ijlmnpqrsuvw"


class Speller:
    def __init__(self, shown: Mapping[str, str], indices: Collection[str]) -> None:
        self.shown, self.letters = shown, dict[Atom, str]()
        self.unused = [letter for letter in _LETTERS if letter not in (*shown.values(), *indices)] or ["ι"]

    def name(self, tensor: str) -> str:
        return self.shown.get(tensor) or self.shown.get(tensor.partition(".")[0]) or tensor.partition(".")[0]

    def poly(self, p: Poly) -> str:
        terms = sorted(p.ordered(), key=lambda part: part[1] < 0)
        text = " ".join(f"{'+' if c > 0 else '−'} {self._term(monomial, size_of(c))}" for monomial, c in terms)
        return text.removeprefix("+ ") or "0"

    def _term(self, monomial: Monomial, c: Number) -> str:
        factors = [self.atom(a) + ("" if e == 1 else f"^{e}" if e.denominator == 1 else f"^({e})") for a, e in monomial]
        coefficient = [str(c)] if c != 1 or not factors else []
        return " ".join(coefficient + sorted(factors))

    def atom(self, a: Atom) -> str:
        if a.is_variable:
            primes, position = divmod(len(self.letters), len(self.unused))
            return self.letters.setdefault(a, self.unused[position] + "′" * primes)
        if a.kind in (kinds.SIZE, kinds.SYMBOL) and isinstance(a.name, tuple):
            return self.name(a.name[0])
        if a.kind in _RELATIONS:
            left = Poly({monomial: c for monomial, c in a.args[0].terms.items() if c > 0})
            return f"[{self.poly(left)} {_RELATIONS[a.kind]} {self.poly(left - a.args[0])}]"
        if a.kind == kinds.DERIVATIVE:
            of, by = locations_of(a)
            return f"∂{self.atom(of)}/" + "".join(f"∂{self.atom(location)}" for location in by)
        shown = a.args[:1] if a.kind == kinds.INTEGRAL_OVER else a.args
        variables, args = "".join(map(self.atom, a.bound)), [self.poly(arg) for arg in shown]
        if tensor := f.tensor_of(a):
            return self.name(tensor) + (f"[{', '.join(args)}]" if args else "")
        if a.kind == kinds.COMPONENT:
            return f"{args[0]}[{', '.join(args[1:])}]"
        if a.kind in kinds.CALLS:
            return args[0] + ("" if a.args[1] == ONE else f"′<{args[1]}>") + f"({', '.join(args[2:])})"
        head = _HEADS.get(a.kind, a.kind.name) + (f"_{variables}" if a.bound else "")
        return head + (f"({', '.join(args)})" if args else "")
