"""Flat rows to terms: precedence, and how far each operator reaches."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from eqc.compiler.elaborate.names.free_variables import mentions, words_and_letters
from eqc.compiler.elaborate.names.scopes import EntityKind, Scope, big_operator, real_binding, unwrap
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Fix, Label, Span, SpecError, error_at, two_readings, wrapped

from . import ambiguous_notation, braces, differentials, dots, integrals, limits, operands, pointwise
from . import ast as t
from . import binders as bound

_COMPARISONS = ("=", "≠", "<", ">", "≤", "≥")
_INFIX = ("⊙", "∘", "⊗", "mod")
"""They bind less tightly than a product, and more tightly than a sum."""


def read(node: s.Node, scope: Scope) -> t.Term:
    """A value or a condition."""
    match node:
        case s.Row(items=items) if items:
            return read_items(items, scope)
        case s.List(items=(only,)):
            return read(only, scope)
        case s.Chain():
            links = _links(node, scope)
            return links[0] if len(links) == 1 else t.Apply(node.span, "and", links)
        case s.Logic(word=word, operands=parts):
            braces.check_junction(node)
            return t.Apply(node.span, word, tuple(read(part, scope) for part in parts))
        case s.Row() | s.List() | s.Colon() | s.Implication():
            raise error_at(Code.SYNTAX, "one expression is expected here", node.span)
    return read_items([node], scope)


def read_items(items: Sequence[s.Node], scope: Scope) -> t.Term:
    return braces.read(items, scope, lambda row, inner: _Row(words_and_letters(row, inner)).sum(inner))


def _links(chain: s.Chain, scope: Scope) -> tuple[t.Term, ...]:
    """In `a \\equiv b \\equiv c \\bmod n`, the modulus is that of every link."""
    links, modulus = list[t.Term](), None
    for left, relation, right in reversed(list(zip(chain.operands, chain.relations, chain.operands[1:], strict=False))):
        if congruence := split_congruence(relation, right):
            residue, modulus = (read_items(items, scope) for items in congruence)
            links.append(_congruence(read(left, scope), residue, modulus, left.span | right.span))
        elif modulus and relation.is_congruence:
            links.append(_congruence(read(left, scope), read(right, scope), modulus, left.span | right.span))
        else:
            links.append(_link(left, relation, right, scope))
    return tuple(reversed(links))


def _congruence(a: t.Term, b: t.Term, modulus: t.Term, span: Span) -> t.Term:
    difference = t.Sum(span, (a, t.Apply(b.span, "()", (b,))), (False, True))
    return t.Apply(span, "=", (t.Apply(span, "mod", (difference, modulus)), operands.number(span, "0")))


def _link(left: s.Node, relation: s.Operator, right: s.Node, scope: Scope) -> t.Term:
    span = left.span | right.span
    if relation.text in ("∈", "∉"):
        match unwrap(right):
            case s.Fenced(opening="(" | "[", body=s.List(items=(lo, hi))) as interval:
                ends = (lo, left, interval.opening), (left, hi, interval.closing)
                tests = (
                    t.Apply(span, "<" if end in "()" else "≤", (read(a, scope), read(b, scope))) for a, b, end in ends
                )
                member = t.Apply(span, "and", tuple(tests))
            case _:
                member = t.Apply(span, "∈", (read(left, scope), read_set(right, scope)))
        return member if relation.text == "∈" else t.Apply(span, "not", (member,))
    if relation.text not in _COMPARISONS:
        raise error_at(Code.WRONG_KIND, f"{relation.span.text} is not a comparison", relation.span)
    ambiguous_notation.check_congruence(relation, right)
    return t.Apply(span, relation.text, (read(left, scope), read(right, scope)))


def split_congruence(relation: s.Operator, right: s.Node) -> tuple[Sequence[s.Node], Sequence[s.Node]] | None:
    """The b and the n of `a \\equiv b \\bmod n`."""
    items = right.items if isinstance(right, s.Row) and relation.is_congruence else ()
    position = max((k for k, item in enumerate(items[:-1]) if _is(item, "mod")), default=0)
    return (items[:position], items[position + 1 :]) if position else None


def _with_sign_inside(term: t.Term) -> t.Term:
    """`-a \\bmod n` is the remainder of −a."""
    if isinstance(term, t.Apply) and term.operator == "mod":
        return replace(term, operands=(_with_sign_inside(term.operands[0]), term.operands[1]))
    return t.Sum(term.span, (term,), (True,))


def read_set(node: s.Node, scope: Scope) -> t.Term:
    """A set of integers."""
    match unwrap(node):
        case s.Fenced(opening="[", body=s.List(items=(count,))):
            return t.Limits(node.span, operands.number(node.span, "1"), read(count, scope))
        case s.Fenced(opening="\\{", body=body) if isinstance(body.items[0], s.Colon) or "|" in body.separators:
            binders, conditions, _ = bound.read_binders(_with_colon(body), None, scope)
            if len(binders) != 1 or not conditions:
                raise error_at(
                    Code.INVALID_SET,
                    "a set has one index and a condition",
                    node.span,
                    "for example: \\{m : A_{mn} \\ne 0\\}",
                )
            return t.SetOf(node.span, binders[0], t.Apply(node.span, "and", conditions))
        case s.Fenced(opening="\\{", body=s.List(items=items)):
            marks = [k for k, item in enumerate(items) if unwrap(item) == s.Mark(item.span, "dots")]
            if marks and (marks != [len(items) - 2] or marks[0] == 0):
                raise error_at(Code.INVALID_SET, "a range has its first members, then \\dots, then its last", node.span)
            members = tuple(read(item, scope) for k, item in enumerate(items) if k not in marks)
            return t.Listed(node.span, members, bool(marks))
        case s.Row() | s.Glyph() | s.Scripted() if operands.starts_with_set(node, scope):
            return read(node, scope)
    hints = "for example: \\{1, \\dots, K\\} or [K]", "any other set belongs in a declaration: given x \\in …"
    raise error_at(Code.INVALID_SET, "a set of integers is expected here", node.span, *hints)


def _with_colon(body: s.List) -> s.List:
    """`\\{m \\mid …\\}` as `\\{m : …\\}`."""
    if isinstance(body.items[0], s.Colon) or body.separators[0] != "|":
        return body
    return s.List(body.span, (s.Colon(body.span, *body.items[:2]), *body.items[2:]))


def _is(node: s.Node | None, *operators: str) -> bool:
    return isinstance(node, s.Operator) and node.text in operators


def _is_root(node: s.Node | None) -> bool:
    return isinstance(node, s.Command) and node.name in ("sqrt", "root")


def _mark(node: s.Node) -> str | None:
    base = node.base if isinstance(node, s.Scripted) else node
    return base.text if isinstance(base, s.Mark) else None


def _product(factors: list[t.Term], dotted: list[bool]) -> t.Term:
    return (
        factors[0]
        if len(factors) == 1
        else dots.in_product(t.Product(factors[0].span | factors[-1].span, tuple(factors), tuple(dotted)))
    )


@dataclass
class _Row:
    """A cursor in a row. Each method reads one level of precedence."""

    items: list[s.Node]
    at: int = 0
    closed: tuple[t.Binder, ...] = ()
    """The indices of the sums that the last term ended with."""

    @property
    def next(self) -> s.Node | None:
        return self.items[self.at] if self.at < len(self.items) else None

    def take(self) -> s.Node:
        if self.next is None:
            last, hint = self.items[-1].span, "a line that continues a statement is indented deeper"
            raise error_at(Code.SYNTAX, f"something must follow {last.text}", last, hint)
        self.at += 1
        return self.items[self.at - 1]

    def since(self, start: int) -> Span:
        return self.items[start].span | self.items[self.at - 1].span

    def sum(self, scope: Scope) -> t.Term:
        return self.terms(scope, None)

    def terms(self, scope: Scope, binders: tuple[t.Binder, ...] | None) -> t.Term:
        """Signed terms: to the end of the row or, for the body of a sum, while they show one of its indices."""
        start, terms, negated = self.at, list[t.Term](), list[bool]()
        before: tuple[t.Binder, ...] = ()
        while not terms or (self.next and (binders is None or self._continues(binders, scope))):
            before, self.closed = (*before, *self.closed) if terms else (), ()
            negated.append(_is(self.next, "-"))
            if _is(self.next, "+", "-"):
                self.at += 1
            term = self.elementwise(scope)
            ambiguous_notation.check_remainder_in_sum(terms, term)
            if negated == [True] and isinstance(term, t.Apply) and term.operator == "mod":
                term, negated = _with_sign_inside(replace(term, span=self.since(start))), [False]
            for binder in before:
                term = t.AfterSum(term.span, term, binder.index) if binder.index.kind == EntityKind.EXAMPLE else term
            terms.append(term)
        return terms[0] if negated == [False] else dots.in_sum(t.Sum(self.since(start), tuple(terms), tuple(negated)))

    def _continues(self, binders: tuple[t.Binder, ...], scope: Scope) -> bool:
        """Does a sum over these indices take the next term?"""
        stems, rest = {binder.index.name.stem: binder for binder in binders}, list[list[s.Node]]()
        for before, item in zip(self.items[self.at - 1 :], self.items[self.at :], strict=False):
            if not rest or (
                _is(item, "+", "-") and not _is(before, "·", "×", "/", *_INFIX, "+", "-") and not big_operator(before)
            ):
                rest.append([])
            rest[-1].append(item)
        rows = [s.Row(part[0].span | part[-1].span, tuple(part)) for part in rest]
        shown = [[stem for stem, _ in mentions(row, scope) if stem in stems] for row in rows]
        enclosing = scope.parent.bound() if scope.parent else set()
        if shown[0] and (twice := [stem for stem in shown[0] if stem in enclosing]):
            letter = stems[twice[0]].span.text
            raise two_readings(
                f"{letter} is bound both by the sum and outside it, so the sum may or may not take this term",
                rows[0].span,
                f"\\sum_{letter} (… {rows[0].span.text}) if it does",
                f"(\\sum_{letter} …) {rows[0].span.text} if it does not",
            )
        later = next((k for k, found in enumerate(shown) if set(found) - enclosing), None)
        if later and not shown[0]:
            letter, gap = shown[later][0].text, rows[0].span.text
            raise error_at(
                Code.AMBIGUOUS,
                f"the sum over {letter} stops before {gap}, but a later term has {letter} again",
                Label(rows[0].span, f"has no {letter}"),
                Label(rows[later].span, f"has {letter}"),
                f"write \\sum_{letter} (… {gap} {rows[later].span.text}) to sum them all",
                f"write \\sum_{letter} (… {rows[later].span.text}) {gap} to leave it out",
            )
        return bool(shown[0])

    def elementwise(self, scope: Scope) -> t.Term:
        start, left, before = self.at, self.product(scope), ""
        while isinstance(operator := self.next, s.Operator) and operator.text in _INFIX:
            self.at += 1
            right, sign = self.product(scope), "⊙" if operator.text == "∘" else operator.text
            if {before, sign} == {"⊙", "⊗"}:
                raise two_readings(
                    f"which of {before} and {sign} comes first?",
                    self.since(start),
                    f"({left.span.text}) {operator.span.text} …",
                    f"brackets round the two sides of {operator.span.text}",
                )
            left, before = t.Apply(self.since(start), sign, (left, right)), sign
        return left

    def product(self, scope: Scope) -> t.Term:
        start, factors, dotted, divisor = self.at, [self.factor(scope)], [False], None
        juxtaposed = factors[:]
        while self.next and not _is(self.next, "+", "-", *_INFIX):
            if _is(self.next, "/"):
                self.at += 1
                divisor = self.factor(scope)
                factors, dotted = [t.Apply(self.since(start), "/", (_product(factors, dotted), divisor))], [False]
                continue
            dotted.append(_is(self.next, "·"))
            if _is(self.next, "·", "×"):
                self.at, juxtaposed = self.at + 1, []
            factors.append(self.factor(scope))
            juxtaposed.append(factors[-1])
            ambiguous_notation.check_factors_after_mean(juxtaposed)
            if divisor:
                b, c = divisor.span.text, factors[-1].span.text
                raise two_readings(
                    f"is {c} part of the divisor?",
                    self.since(start),
                    Fix(f"… / ({b} {c}) if it is", *wrapped(divisor.span | factors[-1].span)),
                    Fix(f"(… / {b}) {c} if it is not", *wrapped(replace(self.since(start), end=divisor.span.end))),
                )
        return _product(factors, dotted)

    def factor(self, scope: Scope) -> t.Term:
        start, item = self.at, self.take()
        if _is(item, "+", "-"):
            inner = self.factor(scope)
            return t.Sum(self.since(start), (inner,), (_is(item, "-"),))
        if isinstance(item, s.Operator):
            hint = "write \\cdot for a product, \\odot for one element by element, or ^ for a power"
            raise error_at(
                Code.SYNTAX, f"{item.span.text} cannot stand here", item.span, hint if item.text == "*" else ""
            )
        if real_binding(item):
            solver, within = bound.read_solver(item, scope)
            return self._solved([solver], start, within)
        if declared := bound.read_declared(item, self.items[self.at :], scope):
            return self._over_declared(*declared, start, scope)
        if _mark(item) == "lim":
            return self._limit(start, scope)
        if operator := big_operator(item):
            return self._reduction(operator, start, scope)
        if integrals.is_integral(item):
            term, self.at = integrals.integral(self.items, start, scope)
            return term
        if slashed := differentials.slashed_end(self.items, start, scope):
            slash, self.at = slashed
            sides = (
                s.Row(self.since(start), tuple(self.items[a:b])) for a, b in ((start, slash), (slash + 1, self.at))
            )
            return operands.operand(s.Command(self.since(start), "frac", tuple(sides)), scope)
        nablas = differentials.bare_nablas(item)
        if nablas and self.next and (function := operands.function(self.next, scope)):
            self.at += 1
            return self._call(replace(function, span=self.since(start), nablas=nablas), start, scope)
        if nablas and pointwise.has_bare_function(self.next, scope):
            return self._of_functions(self.take(), nablas, start, scope)
        if derivative := differentials.derivative_operator(item, scope):
            return self._differentiated(*derivative, start, scope)
        if self.next and not _is(self.next, *"+-/·×") and (order := differentials.order_of_differential(item, scope)):
            return differentials.differential(item, order, self.factor(scope))
        if remainder := limits.order(item, self.next, scope):
            self.at += 1
            return remainder
        if pointwise.has_bare_function(item, scope):
            return self._of_functions(item, 0, start, scope)
        if _mark(item) == "partial":
            raise error_at(
                Code.SYNTAX, "\\partial belongs in a fraction", item.span, "write \\frac{\\partial y}{\\partial x}"
            )
        if isinstance(item, s.Number) and isinstance(self.next, s.Number):
            raise error_at(
                Code.SYNTAX, "two numbers stand side by side", item.span | self.next.span, "write \\cdot between them"
            )
        ambiguous_notation.check_mixed_number(item, self.next)
        if function := operands.function(item, scope):
            term = self._call(function, start, scope)
        else:
            term = operands.operand(item, scope)
            while self.next and (indexed := operands.bracket_after(term, self.next, scope)):
                term, self.at = indexed, self.at + 1
        if _is(self.next, "!"):
            self.at += 1
            if _is(self.next, "!"):
                raise two_readings(
                    "!! has two meanings", self.since(start), "(n!)!", "the double factorial as a \\prod"
                )
            term = t.Apply(self.since(start), "!", (term,))
        return term

    def _reduction(self, operator: str, start: int, scope: Scope) -> t.Term:
        item = self.items[start]
        assert isinstance(item, s.Scripted) and item.sub
        binders, conditions, inner = bound.read_binders(item.sub, item.sup, scope)
        if operator == "sum":
            body = self.terms(inner, binders)
            self.closed += binders
        else:
            body = self.elementwise(inner)
        term = t.Reduce(self.since(start), operator, binders, conditions, body)
        ambiguous_notation.check_condition_on_last(item.sub, term)
        if last := self._last_factor(body, start + 1):
            ambiguous_notation.check_later_extremum(term, last)
        if operator == "prod" and last:
            inside, tail = ({b.index for b in binders} & set(t.entities(part)) for part in (body, last))
            if inside and not tail:
                raise two_readings(
                    f"is {last.span.text} inside the product?",
                    last.span,
                    f"{item.span.text} ({body.span.text}) if it is",
                    f"({item.span.text} …) … {last.span.text} if it is not",
                )
        return term

    def _limit(self, start: int, scope: Scope) -> t.Term:
        """It reaches as far as a sum does."""
        sign = self.items[start]
        term, inner = limits.read_approach(getattr(sign, "sub", None) or sign, scope)
        body = self.terms(inner, (t.Binder(term.variable.span or sign.span, term.variable),))
        return replace(term, span=self.since(start), body=body)

    def _of_functions(self, bracket: s.Node, nablas: int, start: int, scope: Scope) -> t.Term:
        term, takes_argument = pointwise.read_bracket(bracket, self.next, nablas, scope)
        self.at += takes_argument
        return replace(term, span=self.since(start))

    def _over_declared(self, solvers: list[t.Solve], inner: Scope, start: int, scope: Scope) -> t.Term:
        """A letter may be an index all the same, if a function that it is passed to makes it one."""
        other, rival = replace(self), None
        term = self._solved(solvers, start, inner)
        with suppress(SpecError):
            rival = other._reduction(term.operator, start, scope)
        return replace(term, rival=rival) if isinstance(rival, t.Reduce) else term

    def _solved(self, solvers: list[t.Solve], start: int, inner: Scope) -> t.Solve:
        body, sign = self.elementwise(inner), self.items[start].span.text
        if solvers[1:] and solvers[0].operator.startswith("arg"):
            hint = "give them one name, as in \\theta = \\{w, b\\}, or take a \\min over the others inside"
            raise error_at(Code.ARGUMENTS, f"{solvers[0].operator} takes one variable", self.items[start].span, hint)
        later = t.entities(replace(self).sum(inner)) if _is(self.next, "+", "-") else []
        if self.next and any(solver.variable in later for solver in solvers):
            raise two_readings(
                f"{sign} takes one product, but a later term has its variable again",
                self.next.span | self.items[-1].span,
                f"{sign} (…) round all that it takes",
                "another letter for the variable",
            )
        for solver in reversed(solvers):
            body = term = replace(solver, span=self.since(start), body=body)
        return term

    def _last_factor(self, body: t.Term, start: int) -> t.Term | None:
        """The last factor or divisor of `body`, which was just read from `start` on, if it is not the whole."""
        if isinstance(body, t.Product):
            return body.factors[-1]
        infix = isinstance(body, t.Apply) and body.operator in ("/", "⊙", "⊗") and self.at > start + 1
        return body.operands[1] if isinstance(body, t.Apply) and infix else None

    def _differentiated(self, by: list[t.Term], sign: str, start: int, scope: Scope) -> t.Term:
        first, begin = self.next, self.at
        term = self.product(Scope(scope, is_differentiated=True))
        is_slashed = any(_is(item, "/") for item in self.items[begin : self.at])
        if isinstance(term, t.Apply) and term.operator == "/" and is_slashed:
            ambiguous_notation.check_quotient((self.items[start].span | self.items[begin - 1].span).text, term, by)
        if isinstance(term, t.Product) and first and not big_operator(first):
            head = term.factors[0]
            bracket = isinstance(unwrap(first.base if isinstance(first, s.Scripted) else first), s.Fenced)
            bracket |= isinstance(head, t.Apply) and head.operator == "()"
            while isinstance(head, t.Apply) and head.operator in ("^", "T", "⊤"):
                head = head.operands[0]
            is_defined = isinstance(head, t.Use) and head.entity.kind == EntityKind.DEFINED
            if bracket or isinstance(head, t.Call) or is_defined:
                d, a = self.items[start].span.text, term.factors[0].span.text
                b = (term.factors[1].span | term.span).text.removeprefix(a).strip()
                raise two_readings(
                    f"is this the derivative of {a}, or of the product?",
                    self.since(start),
                    f"({d} {a}) {b} for the first factor",
                    f"{d} ({term.span.text}) for the product",
                )
        for variable in reversed(by):
            term = t.Derivative(self.since(start), term, variable, scope.has_numerator_layout, sign)
        return term

    def _call(self, function: operands.Function, start: int, scope: Scope) -> t.Term:
        item = self.next
        if item and isinstance(inner := unwrap(item), s.Fenced) and inner.opening in ("(", "["):
            item = inner  # \exp{(a + b)}
        fence = item.base if isinstance(item, s.Scripted) else item
        if isinstance(fence, s.Fenced) and fence.opening in ("(", "[", "\\{") and item:
            self.at += 1
            return operands.call(function, fence, item, scope)
        if bare := operands.without_arguments(function, scope):
            return bare
        if pointwise.is_ring(item):
            self.at += 1
            return self._composed(function, start, scope)
        is_composed = start > 0 and pointwise.is_ring(self.items[start - 1])
        if value := pointwise.bare(function, self.items[self.at :], is_composed, scope):
            return value
        name = self.items[start].span
        if not function.bracketless or item is None:
            raise error_at(
                Code.WRONG_KIND, f"{name.text} is a function, and needs its arguments", name, f"write {name.text}[…]"
            )
        factors = [self.factor(scope)]
        while self.next and not self._ends_argument(self.next, scope) and not _is_root(self.next):
            factors.append(self.factor(scope))
        argument = _product(factors, [False] * len(factors))
        goes_on = _is(self.next, "/", "·", "×") or _is_root(self.next)
        if goes_on or (factors[1:] and isinstance(fence, s.Fenced) and fence.opening == "{"):
            inside = argument.span.text if goes_on else factors[0].span.text
            raise two_readings(
                f"how far does the argument of {name.text} reach?",
                self.since(start),
                f"{name.text}[{inside}] … if it ends there",
                f"{name.text}[{inside} …] if it goes on",
            )
        return operands.applied(replace(function, span=self.since(start)), (argument,), scope)

    def _composed(self, outer: operands.Function, start: int, scope: Scope) -> t.Term:
        if not (self.next and (operands.function(self.next, scope) or pointwise.has_bare_function(self.next, scope))):
            raise error_at(Code.WRONG_KIND, "a function can only be composed with another", self.since(start))
        inner = self.factor(scope)
        return operands.applied(replace(outer, span=self.since(start)), (inner,), scope)

    def _ends_argument(self, item: s.Node, scope: Scope) -> bool:
        operator = isinstance(item, s.Operator) or big_operator(item) or _mark(item) in ("partial", "int")
        return bool(operator or differentials.derivative_operator(item, scope) or operands.function(item, scope))
