"""Each term that was just lowered for a claim in; what must hold for it to have a value out.

They are noted as they are met, because the Program does not show them all: SymPy writes x / x as 1.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, TRAINING, TRUE, ZERO, Read, is_op, reads, symbols
from eqc.compiler.ir.kinds import ClaimKeyword, MatrixOp, SetKind
from eqc.compiler.ir.ops import all_of, conjuncts, select
from eqc.compiler.ir.program import indices
from eqc.compiler.ir.theory import Claim, Link, Relation, Restriction, Side
from eqc.compiler.ir.traversal import substitute
from eqc.grammar import syntax as s
from eqc.grammar.diagnostics import Span, SpecError
from eqc.grammar.typeset import compact

from . import complex_notation, linear_algebra
from .routines import IN_CLAIMS

_WORDS = {
    Relation.UNEQUAL: "{} ≠ 0",
    Relation.GREATER: "{} > 0",
    Relation.AT_LEAST: "{} ≥ 0",
    Relation.SEMIDEFINITE: "{} ⪰ 0",
    Relation.DEFINITE: "{} ≻ 0",
}
_EVERY_ELEMENT, _COVERED = "no element of {} is 0", "one of the cases applies"


def note(term: t.Term, value: Value, first: int, env: Env) -> None:
    """The restrictions from the position `first` on are those of the term's parts."""
    env.theory.lowered[term] = value
    if env.sizes.is_lenient:
        return
    parts = term.arguments if isinstance(term, t.Call) else _parts(term)
    if all(part in env.theory.lowered for part in parts):
        _note_own(term, [env.theory.lowered[part] for part in parts], env)
    if isinstance(term, t.Cases) and not env.calls:
        env.theory.restrictions[first:] = map(_in_branch, env.theory.restrictions[first:])
    if not env.calls and _lies_in(term.span, env.span):
        env.theory.restrictions[first:] = [_named(found, term, env) for found in env.theory.restrictions[first:]]


def _in_branch(found: Restriction) -> Restriction:
    if found.is_final or not found.text:
        return found
    return replace(found, text=f"{found.text} in its branch", is_final=True)


def _note_own(term: t.Term, values: Sequence[Value], env: Env) -> None:
    is_builtin = isinstance(term, t.Call) and term.function.kind == EntityKind.BUILTIN
    name = term.function.key if isinstance(term, t.Call) and is_builtin else getattr(term, "operator", "")
    match name, values:
        case "/" | "mod", (_, divisor):
            require(term, divisor, Relation.UNEQUAL, env)
        case "log" | "ln", (argument,):
            require(term, argument, Relation.GREATER, env)
            for base in (env.theory.lowered.get(item) for item in getattr(term, "items", ())):
                if base and name == "log":
                    require(term, base, Relation.GREATER, env)
                    require(term, base.with_body(base.body - 1), Relation.UNEQUAL, env, "{} ≠ 1", subject=base.body)
        case "arg", (argument,):
            require(term, argument, Relation.UNEQUAL, env)
        case "log1p", (argument,):
            require(
                term, argument.with_body(argument.body + 1), Relation.GREATER, env, "{} > −1", subject=argument.body
            )
        case "lgamma", (argument,):
            require(term, argument, Relation.GREATER, env, "")
        case "sqrt", (radicand,):
            require(term, radicand, Relation.AT_LEAST, env)
        case "root", (radicand, degree) if not (degree.body.is_Integer and degree.body % 2 and degree.body > 0):
            require(term, degree, Relation.UNEQUAL, env)
            _power(term, radicand, degree.with_body(1 / degree.body), env)
        case "^", (base, exponent) if base.rank == 2:
            _matrix_power(term, base, env.sizes.value(exponent.body), env)
        case "^" | "^⊙", (base, exponent):
            _power(term, base, exponent, env)
        case "-T", (base, *_) if base.rank == 2:
            _matrix_power(term, base, -ONE, env)
        case "-T", (base, *_):
            require(term, base, Relation.UNEQUAL, env)
        case _, (argument, *_) if is_builtin and name in ops.OPERATORS and ops.OPERATORS[name].is_partial:
            env.theory.restrictions.append(Restriction("", (), term.span, env.span, "", argument.body))
    if isinstance(term, t.Call) and term.function.key in IN_CLAIMS and term.function in env.globals.prelude.clauses:
        z = values[0].body if term.function.key == "inverse_erf" else 2 * values[0].body - 1
        for margin in (1 - z, 1 + z):
            require(term, values[0].with_body(margin), Relation.GREATER, env, "")
    if isinstance(term, t.Product):
        _spare_vanishing_logarithms(term, env)
    if isinstance(term, t.Cases) and len(term.conditions) == len(term.values):
        tests = [env.theory.lowered[condition] for condition in term.conditions]
        covered = linear_algebra.elementwise(env, "choose between", lambda *parts: select(ops.OR(*parts), 1), *tests)
        require(term, covered, Relation.GREATER, env, "", text="" if env.calls else _COVERED)


def _power(term: t.Term, base: Value, exponent: Value, env: Env) -> None:
    """An integer power takes any base, and any other power none below 0. Only a negative one excludes 0."""
    is_integer, p = env.as_index(exponent.body) is not None, exponent.body
    if p.is_nonnegative:
        if not is_integer:
            require(term, base, Relation.AT_LEAST, env)
    else:
        negative = TRUE if exponent.axes or p.is_negative else ops.LT(p, 0)
        require(term, base, Relation.UNEQUAL if is_integer else Relation.GREATER, env, only_if=negative)


def _matrix_power(term: t.Term, base: Value, exponent: Expr, env: Env) -> None:
    tensor = env.builder.tensors.get(base.body.name) if isinstance(base.body, Read) else None
    if exponent.is_Rational and exponent.q == 2:
        require(term, base, Relation.DEFINITE if exponent < 0 else Relation.SEMIDEFINITE, env)
    elif exponent.is_negative and not (tensor and tensor.domain.kind in (SetKind.ORTH, SetKind.PERM)):
        is_real = not complex_notation.holds_complex(base, env)
        determinant = linear_algebra.primitive(env, MatrixOp.DET, base, scalar=True) if is_real else base
        require(term, determinant, Relation.UNEQUAL, env, "{} is invertible", subject=base.body)


def _spare_vanishing_logarithms(product: t.Product, env: Env) -> None:
    """0 log 0 is 0."""
    values = [env.theory.lowered.get(factor) for factor in product.factors]
    for position, factor in enumerate(product.factors):
        others = [x.body for k, x in enumerate(values) if k != position and x and not x.axes and reads(x.body)]
        if not (others and isinstance(factor, t.Call | t.Apply) and (x := values[position]) and is_op(x.body, ops.LOG)):
            continue
        for number, found in reversed(list(enumerate(env.theory.restrictions))):
            if found.span is factor.span and found.claims and found.claims[0].links[0].relation == Relation.GREATER:
                counts = all_of(ops.NE(other, 0) for other in others)
                env.theory.restrictions[number] = replace(found, claims=_strict_only_if(found.claims[0], counts))
                break


def require(
    term: t.Term,
    value: Value,
    relation: Relation,
    env: Env,
    words: str | None = None,
    only_if: Expr = TRUE,
    subject: Expr | None = None,
    text: str = "",
) -> None:
    """`term` has a value only where `value` has this relation to 0. `words` say so of `subject`, or `text` does."""
    body = value.body
    is_plain = body.is_positive or is_op(body, ops.EXP) or (body.is_Number and _holds(body, relation))
    continuous = {loop.index for loop in env.loops if loop.lo == -INFINITY}
    if (is_plain and not relation.is_definiteness) or symbols(body) & continuous:  # an integrand is left to the search
        return
    claims: tuple[Claim, ...] = ()
    if complex_notation.holds_complex(value, env):
        relation = Relation.UNEQUAL
    else:
        axes = value.axes if relation.is_definiteness or not value.loose else ()
        other = body if relation == Relation.DEFINED else ZERO
        link = Link(Side(body, axes, False, term.span), relation, Side(other, axes, False, term.span))
        loops = tuple(loop for loop in env.loops if loop.index not in continuous)
        guard = all_of(part for part in conjuncts(env.guard) if symbols(part).isdisjoint(continuous))
        claims = _strict_only_if(Claim(ClaimKeyword.CLAIM, "", term.span, (link,), loops, guard), only_if)
    if words is None:
        words = _EVERY_ELEMENT if relation == Relation.UNEQUAL and value.axes else _WORDS[relation]
    subject = body if subject is None else subject
    env.theory.restrictions.append(Restriction(text, claims, term.span, env.span, words, subject, is_final=bool(text)))


def _holds(number: Expr, relation: Relation) -> bool:
    return bool(number != 0 if relation == Relation.UNEQUAL else relation == Relation.AT_LEAST and number == 0)


def _strict_only_if(claim: Claim, condition: Expr) -> tuple[Claim, ...]:
    """Elsewhere the value may be 0."""
    if condition == TRUE:
        return (claim,)
    (link,) = claim.links
    weak = (
        [replace(claim, links=(replace(link, relation=Relation.AT_LEAST),))]
        if link.relation == Relation.GREATER
        else []
    )
    return (*weak, replace(claim, guard=ops.AND(claim.guard, condition)))


def _named(found: Restriction, term: t.Term, env: Env) -> Restriction:
    """One that arose inside a function is told in the caller's words."""
    if found.text:
        return found
    for part in _parts(term) if found.words else ():
        if (
            part in env.theory.lowered
            and env.theory.lowered[part].body == found.subject
            and (text := _text(part, term))
        ):
            return replace(found, text=found.words.format(text))
    return replace(found, text=_is_defined(term.span))


def _parts(term: t.Term) -> tuple[t.Term, ...]:
    return (*term.arguments, *term.items) if isinstance(term, t.Call) else getattr(term, "operands", ())


def _text(part: t.Term, whole: t.Term) -> str:
    """Nothing, if it has no span of its own: what a macro or a piece of notation stands for has that of the whole."""
    while isinstance(part, t.Apply) and part.operator in ("()", "[]"):
        part = part.operands[0]
    if _lies_in(part.span, whole.span) and part.span.text != whole.span.text:
        return " ".join(part.span.text.split())
    if isinstance(part, t.Use) and part.node and not (part.entity.name.sup or part.entity.example_above):
        return compact(replace(part.node, sup=None) if isinstance(part.node, s.Scripted) else part.node)
    return ""


def _lies_in(inner: Span, outer: Span) -> bool:
    return inner.source is outer.source and outer.start <= inner.start and inner.end <= outer.end


def _is_defined(span: Span) -> str:
    return f"{' '.join(span.text.split())} is defined"


def is_of_sign(found: Restriction) -> bool:
    """Does it say that its subject is not 0, or not negative?"""
    signs = (Relation.UNEQUAL, Relation.GREATER, Relation.AT_LEAST)
    return found.words in (_EVERY_ELEMENT, *(_WORDS[sign] for sign in signs))


def of_statements(statements: frozenset[Span], env: Env) -> Iterator[Restriction]:
    def is_read(found: Restriction) -> bool:
        at = found.statement
        return any(span.source is at.source and span.start <= at.start < span.end for span in statements)

    return filter(is_read, env.theory.restrictions)


def of_claim(own: Sequence[Restriction], statements: frozenset[Span], env: Env) -> tuple[Restriction, ...]:
    """Those of the `statements` that it reads, and its own."""
    return tuple(dict.fromkeys(_settled(found, env) for found in (*of_statements(statements, env), *own)))


def _settled(found: Restriction, env: Env) -> Restriction:
    def settled(expr: Expr) -> Expr:
        return substitute(env.sizes.settled(sp.sympify(expr)), {TRAINING: ZERO})

    def claims() -> Iterator[Claim]:
        for claim in found.claims:
            (link,), guard = claim.links, settled(claim.guard)
            left, right = (
                replace(side, body=settled(side.body), axes=tuple(axis.map(settled) for axis in side.axes))
                for side in (link.left, link.right)
            )
            used = symbols(guard) | symbols(left.body)
            examples = (axis for axis in env.examples if axis.index in used - set(indices(claim.loops)))
            loops = (*examples, *(loop.map(settled) for loop in claim.loops))
            yield replace(claim, links=(replace(link, left=left, right=right),), loops=loops, guard=guard)

    try:
        return replace(found, text=found.text or _is_defined(found.statement), claims=tuple(claims()))
    except SpecError:  # nothing has fixed a size
        return replace(found, claims=())
