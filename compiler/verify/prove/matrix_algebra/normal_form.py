"""A polynomial in; the same value out, with its products, traces and determinants of matrices in normal form."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache, cached_property, partial

from eqc.compiler.ir.kinds import MatrixOp
from eqc.compiler.verify.prove.terms import binders as b
from eqc.compiler.verify.prove.terms import constructors as f
from eqc.compiler.verify.prove.terms import kinds
from eqc.compiler.verify.prove.terms.matrix import Matrix
from eqc.compiler.verify.prove.terms.polynomial import ONE, Atom, Number, Poly, add, conditions, term
from eqc.compiler.verify.prove.theories.ac_matching import Rule
from eqc.compiler.verify.prove.theories.context import Context
from eqc.compiler.verify.prove.theories.matrices.properties import Known, order
from eqc.compiler.verify.prove.theories.simplify import is_defined

from .axioms import Axioms
from .determinants import Determinants
from .groebner import Basis, Field
from .networks import ENTRIES, Reader
from .traces import Traces
from .words import Alphabet, Word

_PARTS = {
    MatrixOp.EIGENVECTORS: MatrixOp.EIGENVALUES,
    MatrixOp.LEFT_VECTORS: MatrixOp.SINGULAR_VALUES,
    MatrixOp.RIGHT_VECTORS: MatrixOp.SINGULAR_VALUES,
}
"""The parts of a decomposition have values together, and share their relations."""
_TOTAL = (MatrixOp.PINV_T, MatrixOp.EXPM, MatrixOp.EIGENVALUES, MatrixOp.SINGULAR_VALUES)
"""These have a value at every matrix for which they get relations."""
_OF_MATRIX = (kinds.INVERSE, kinds.OPAQUE, kinds.DET)


class MatrixAlgebra:
    def __init__(self, goal: Poly, needed: Collection[Atom], known: Known) -> None:
        """`needed` are the atoms of the goal that are known to have values."""
        self.goal, self.needed, self.known = goal, needed, known
        self.field, self.reader = Field(known.context), Reader(Alphabet())
        self.basis = Basis(self.reader.alphabet, self.field)
        self.axioms, self.traces = Axioms(self.reader, self.basis, known), Traces(self.basis)
        self._atom, self._word = cache(self._find_atom), cache(self._find_word)

    @cached_property
    def _hypotheses(self) -> list[Rule]:
        """The equations between vectors or matrices that are linked to the goal by a tensor."""
        rules = [rule for rule in self.known.context.knowledge.rules if len(rule.variables) in (1, 2)]
        found, names = list[Rule](), _tensors(self.goal)
        while new := [rule for rule in rules if rule not in found and names & _tensors(_sides(rule))]:
            found += new
            names = names.union(*(_tensors(_sides(rule)) for rule in new))
        return found

    def _calls(self) -> Iterator[tuple[MatrixOp, Poly]]:
        """The functions of a matrix that have values, the inner ones first."""
        said = [self.goal, *map(_sides, self._hypotheses)]
        names = set[str]().union(*map(_tensors, said))
        found = {(MatrixOp.INVERSE, x): None for x in self._inverted() if _tensors(x) <= names}
        for p in said:
            for a in p.inner(kinds.INVERSE, kinds.OPAQUE):
                function = MatrixOp.INVERSE if a.kind == kinds.INVERSE else MatrixOp(str(a.name))
                call = _PARTS.get(function, function), a.args[0]
                if call not in found and a.args[0].free <= self.goal.free and self._has_value(*call):
                    found[call] = None
        yield from sorted(found, key=lambda call: len(call[1].atoms))

    def _inverted(self) -> Iterator[Poly]:
        """Those that no simpler rule takes apart."""
        for array in self.known.inverted():
            entry = self.known.simplified(Matrix.of(array).inverse()).body.single
            if entry and entry.kind == kinds.INVERSE:
                yield entry.args[0]

    def _has_value(self, function: MatrixOp, array: Poly) -> bool:
        for a in (a for a in self.needed if a.kind in (kinds.INVERSE, kinds.OPAQUE) and a.args[0] == array):
            own = MatrixOp.INVERSE if a.kind == kinds.INVERSE else MatrixOp(str(a.name))
            if _PARTS.get(own, own) == function:
                return True
        if not self._is_defined(array):
            return False
        if function == MatrixOp.INVERSE:
            return self.known.is_invertible(Matrix.of(array))
        return function in _TOTAL or (function != MatrixOp.ORTHONORMAL and self.known.is_definite(Matrix.of(array)))

    def _is_defined(self, array: Poly) -> bool:
        if any(a.kind in _OF_MATRIX and a.args[0] == array for a in self.needed) or array in self.known.inverted():
            return True
        here, _, (body, *_) = self.known.context.inside(array.factors[0][0])
        return is_defined(body, here)

    @property
    def applies(self) -> bool:
        return bool(self.goal.inner(*_OF_MATRIX) or self._hypotheses or any(self._calls()))

    def normalised(self) -> Poly:
        for function, array in self._calls():
            self.axioms.apply(function, Matrix.of(array))
        for rule in self._hypotheses:
            self.axioms.assume(rule)
        self._poly(self.goal, self.known.context, only_reading=True)
        self._complete()
        self.axioms.relate_calls()
        self._complete()
        if any(self._has_cycle(a) for a in self.goal.inner(kinds.SUM)):
            self.traces.restart()
        self._poly(self.goal, self.known.context)  # what one trace shows may bear on another
        self._atom.cache_clear()
        return self._poly(self.goal, self.known.context)

    def _complete(self) -> None:
        while self.axioms.relate_diagonals():
            pass
        self.basis.complete()

    def _has_cycle(self, a: Atom) -> bool:
        word = self._word(a, self.known.context) if a.free <= self.goal.free else None
        return word is not None and self.reader.alphabet.rows(word) != ONE

    def _find_word(self, a: Atom, context: Context) -> Word | None:
        return self.reader.closed(a, context, a in self.needed)

    @cached_property
    def _determinants(self) -> dict[Poly, Poly | None]:
        arrays = [a.args[0] for a in self.goal.inner(kinds.DET) if a.free <= self.goal.free]
        operands = {x: self.reader.expression(Matrix.of(x), self.known.context) for x in arrays if self._is_defined(x)}
        search = Determinants(self.axioms, list(operands.values()))
        return {array: search.value(operand, order(array)) for array, operand in operands.items()}

    def _poly(self, p: Poly, context: Context, only_reading: bool = False, is_summand: bool = False) -> Poly:
        """In a summand, the entries are read with their sum and not one by one."""

        def is_open(a: Atom) -> bool:
            return bool(a.args) and a.kind not in kinds.INDICATORS and not (is_summand and a.kind in ENTRIES)

        parts = []
        for monomial, c in p.terms.items():
            change = partial(self._atom, context.assuming(conditions(monomial)), only_reading)
            parts.append(b.by_factors(term(monomial, c), is_open, change))
        return add(parts)

    def _find_atom(self, context: Context, only_reading: bool, a: Atom, power: Number) -> Poly:
        context.check_time()
        value = None
        if a.kind == kinds.DET:
            value = None if only_reading else self._determinants.get(a.args[0])
        elif a.kind not in ENTRIES and a.kind != kinds.DERIVATIVE:
            here, variables, before = context.inside(a) if a.bound else (context, (), a.args)
            if a.kind == kinds.SUM or a.kind.is_strict or a.kind in (kinds.POW, kinds.PROD):
                first = self._poly(before[0], here, only_reading, a.kind == kinds.SUM)
                args = (first, *(self._poly(x, context, only_reading) for x in before[1:]))
                if args != before:
                    return b.rebuilt(a, power, variables, args)
        if a.kind in (kinds.SUM, *ENTRIES) and (word := self._word(a, context)) and not only_reading:
            value = self.traces.value(word)
        return term([(a, power)]) if value is None else f.power(value, power)


def _sides(rule: Rule) -> Poly:
    return term(rule.pattern) - rule.value


def _tensors(p: Poly) -> set[str]:
    return set(map(f.tensor_of, p.atoms)) - {""}
