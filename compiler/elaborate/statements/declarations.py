"""Declarations to tensors: sizes, constants, inputs, parameters with their first values, and random names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.constructs import distributions, symbolic_requests
from eqc.compiler.elaborate.constructs.families import Family
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import complex_notation, indexing, linear_algebra
from eqc.compiler.elaborate.lower.types import Set, check_size, lower_set
from eqc.compiler.elaborate.mode import only_in_claims
from eqc.compiler.elaborate.names.clause import Clause
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind, Scope, unwrap
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.elaborate.resolve import operands
from eqc.compiler.elaborate.resolve.clauses import dimensions, read_left
from eqc.compiler.elaborate.resolve.expressions import read
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, ZERO, Read, new_index, reads, symbols
from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.program import Axis, Domain, Equation, Size, Tensor, indices
from eqc.compiler.ir.theory import Signature
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at

Overrides = Mapping[str, Expr]

_MOST_DIGITS = 100


def read_source(clause: Clause) -> tuple[tuple[t.Binder, ...], Scope, t.Term | None]:
    """A declaration's indices, the scope inside them, and its value or its distribution."""
    node = clause.value or clause.distribution
    binders, scope = read_left(clause.indices, clause.quantifiers, clause.scope, [node, clause.set])
    if node and clause.distribution and (bare := operands.function(unwrap(node), scope)):
        return binders, scope, operands.applied(bare, (), scope)
    source = read(node, scope) if node else None
    return binders, scope, replace(source, items=()) if clause.distribution and isinstance(source, t.Call) else source


def declare_size(entity: Entity, clause: Clause, override: Expr | None, env: Env) -> Value:
    if clause.indices:
        raise error_at(
            Code.DECLARATION, "a size has no indices", clause.symbol.span, "write a list: size D = (40, 100, 10)"
        )
    listed = unwrap(clause.value) if clause.value else None
    nodes = listed.body.items if isinstance(listed, s.Fenced) and listed.body.separators else None
    value = None
    if clause.value:
        parts = [env.lower(read(node, clause.scope)) for node in nodes or [clause.value]]
        for part in parts:
            check_size(part, env)
        value = sp.Tuple(*(part.body for part in parts)) if nodes else parts[0].body
    if override is not None:
        if bool(nodes) != isinstance(override, sp.Tuple) or not all(
            part.is_Integer and part > 0 for part in (override if nodes else [override])
        ):
            wanted = "a list of positive integers" if nodes else "a positive integer"
            raise error_at(
                Code.SETTING, f"{entity.key} is {wanted}, and cannot be set to {override}", clause.symbol.span
            )
        value = override
    symbol = sp.Symbol(entity.key, integer=True, positive=True)
    entries = (value if isinstance(value, sp.Tuple) else [value]) if value is not None else []
    if any(x.is_Integer and abs(x) > 10**_MOST_DIGITS for x in (env.sizes.value(p, 2) for p in entries)):
        raise error_at(Code.LIMIT, f"the size {entity.key} has more than {_MOST_DIGITS} digits", clause.symbol.span)
    env.sizes.table[entity.key] = Size(symbol, value, clause.statement.span)
    if not nodes:
        return Value(symbol)
    position = Axis(new_index("k"), ZERO, ops.LEN(symbol) - 1)
    return Value(ops.ITEM(symbol, position.index), (position,))


def declare_const(entity: Entity, clause: Clause, overridden: bool, env: Env) -> Value:
    """A constant is an input, so that changing it compiles nothing. One made of other constants is a definition."""
    source = read_source(clause)[2]
    if env.mode.is_exact and source is None and not clause.indices:  # in a claim it stands for every value
        env.builder.tensors[entity.key] = Tensor(entity.key, (), Role.GIVEN, env.span)
        return Value(Read(entity.key))
    if clause.indices or (source is None and not overridden):
        raise error_at(
            Code.DECLARATION,
            "a constant is one number, and needs a value",
            clause.symbol.span,
            "for example: const \\alpha = 0.1",
        )
    value = env.lower(source) if source else Value(ZERO)
    if value.axes or any(
        e.kind not in (EntityKind.SIZE, EntityKind.CONST, EntityKind.CONSTANT, EntityKind.BUILTIN, EntityKind.FUNCTION)
        for e in t.entities(source)
    ):
        raise error_at(
            Code.DECLARATION,
            "a constant is one number, made of numbers, sizes and other constants",
            value.span or env.span,
        )
    derived = env.mode.is_exact or (bool(reads(value.body)) and not overridden)
    tensor = env.builder.tensors[entity.key] = Tensor(entity.key, (), Role.DEFINED if derived else Role.CONST, env.span)
    if derived:
        env.emit(Equation(tensor.name, (), (), value.body))
    else:
        env.builder.initial[tensor.name] = env.store(Value(ZERO) if overridden else value).body.name
    return Value(tensor.read())


def declare_tensor(entity: Entity, clause: Clause, env: Env, default: Set | None = None) -> Value:
    """A `given`, `param`, `state` or `random`. `default` is the set of a rule's state."""
    kind = entity.kind
    binders, scope, source = read_source(clause)
    env.recorder.read(t.Declaration(clause.statement.span, entity, binders, source, bool(clause.distribution)))
    loops, guard, inner = indexing.bind_indices(binders, env)
    if guard != TRUE:
        raise error_at(Code.DECLARATION, "a family is declared over a range without gaps", clause.statement.span)
    at = [read(item, scope) for item in clause.indices]
    family = tuple(
        next(a for a in loops if a.index == inner.lower(x).body)
        for x in at
        if t.entities(x)[0].kind == EntityKind.INDEX
    )
    examples = tuple(env.example(e) for x in at for e in t.entities(x) if e.kind == EntityKind.EXAMPLE)
    if kind == EntityKind.RANDOM and not clause.distribution and (clause.value or not env.mode.is_exact):
        hint = "for example: \\sim \\mathcal{N}(0, 1)"
        raise only_in_claims(f"{entity.key} needs a distribution", clause.symbol.span, hint)
    members = lower_set(clause.set, scope, inner) if clause.set else default
    if members is None and clause.value and source:
        members = Set(inner.lower(source).axes, Domain())
    if members is None:
        raise error_at(
            Code.DECLARATION, f"{entity.key} needs a set", clause.symbol.span, "for example: \\in \\mathbb{R}^D"
        )
    if members.domain.kind == SetKind.COMPLEX:
        return _declare_complex(entity, clause, (*examples, *family), members, source, inner.within(*examples))
    if isinstance(source, t.Call) and clause.distribution and source.function.key == "Bernoulli":
        _require_zero_and_one(members.domain, source.span)
    shape, outer = Value(ZERO, members.axes, span=clause.symbol.span), (*examples, *family)
    tensor = Tensor(entity.key, (*outer, *shape.axes), Role(kind), clause.statement.span, members.domain, len(family))
    if env.mode.is_exact and kind == EntityKind.RANDOM and source:
        tensor = _with_law(tensor, shape, source, inner.within(*examples))
    elif env.mode.is_exact and kind == EntityKind.RANDOM:
        draw, domain = (
            symbolic_requests.any_draw(tensor, shape, env),
            Domain(SetKind.INTEGER if tensor.domain.is_integer else SetKind.REAL),
        )
        tensor = replace(_with_value(tensor, shape, draw, env), role=Role.DEFINED, domain=domain)
    elif kind != EntityKind.GIVEN and not env.mode.is_exact:
        inner = inner.within(*examples)
        if source is None:
            first = _default_value(tensor, shape, inner)
        elif clause.distribution:
            first = distributions.draw(source, entity.key, shape, members.domain, outer, inner)
        else:
            first = inner.lower(source)
            if t.is_multiple_of_size_i(source) and not first.axes and linear_algebra.is_square(env, shape):
                raise linear_algebra.identity_or_size(source.span)
            if _is_outside(first.body, members.domain):
                raise error_at(Code.DECLARATION, f"{entity.key} cannot start outside its set", source.span)
        tensor = _with_value(tensor, shape, first, inner)
    env.builder.tensors[tensor.name] = tensor
    return Value(tensor.read(), tensor.axes[tensor.examples :], origin=members.domain.origin)


def _require_zero_and_one(domain: Domain, span: Span) -> None:
    if any(_is_outside(x, domain) or x not in (domain.members or (x,)) for x in (ZERO, ONE)):
        hint = "draw b \\in \\{0, 1\\}, and define the name from it: 2 b - 1 is -1 or 1"
        raise error_at(
            Code.DISTRIBUTION, "this distribution gives 0 and 1, which are not both in the declared set", span, hint
        )


def _declare_complex(
    entity: Entity, clause: Clause, outer: tuple[Axis, ...], members: Set, source: t.Term | None, env: Env
) -> Value:
    """It is stored as real numbers, with a last axis for the two parts."""
    if (
        entity.kind not in (EntityKind.GIVEN, EntityKind.PARAM)
        or clause.distribution
        or members.domain != Domain(SetKind.COMPLEX)
    ):
        hint = "declare real parts, and define z = a + \\imath b"
        raise error_at(
            Code.NOT_REAL,
            "only a `given`, or a `param` that is not drawn, can be declared complex",
            clause.symbol.span,
            hint,
        )
    shape = Value(ZERO, members.axes, span=clause.symbol.span)
    parts = complex_notation.stacked(shape, env)
    family = sum(not axis.is_example for axis in outer)
    tensor = Tensor(entity.key, (*outer, *parts.axes), Role(entity.kind), clause.statement.span, family=family)
    if entity.kind == EntityKind.PARAM and not env.mode.is_exact:
        if source:
            value = linear_algebra.elementwise(env, "pair", lambda _, x: x, shape, env.lower(source))
            first = complex_notation.stacked(value, env)
        else:
            first = parts.with_body(_default_value(tensor, shape, env).body if shape.rank > 1 else ZERO)
        tensor = _with_value(tensor, parts, first, env)
    env.builder.tensors[tensor.name] = tensor
    return complex_notation.unstacked(Value(tensor.read(), tensor.axes[tensor.examples :]), env)


def _with_law(tensor: Tensor, shape: Value, distribution: t.Term, env: Env) -> Tensor:
    """A random name in a claim: a source if it is discrete, and otherwise defined from a standard one."""
    outer = tensor.axes[: len(tensor.axes) - shape.rank]
    family, parameters = distributions.family_of(distribution, env)
    if law := symbolic_requests.discrete_law(family, parameters, shape, tensor.domain, env):
        if any(axis.index in symbols(law.mass) and axis not in outer for axis in env.examples):
            raise error_at(
                Code.EXAMPLE_INDEX,
                f"{tensor.name} is the same for all examples, but its distribution is not",
                distribution.span,
            )
        return symbolic_requests.as_source(tensor, law, env)
    if tensor.domain.is_integer and family != Family.NORMAL:
        raise error_at(Code.DISTRIBUTION, "this distribution does not fit the declared set", distribution.span)
    draw = distributions.draw(distribution, tensor.name, shape, tensor.domain, outer, env)
    return replace(_with_value(tensor, shape, draw, env), role=Role.DEFINED, domain=Domain())


def declare_function(entity: Entity, clause: Clause, env: Env) -> None:
    """`given f : A \\times B \\to C`. The members of a family of functions are the first axes of one's result."""
    chain = unwrap(clause.set) if clause.set else None
    assert isinstance(chain, s.Chain)
    if chain.relations[1:]:
        raise error_at(
            Code.DECLARATION,
            "a function has one arrow",
            chain.relations[1].span,
            "write \\times between its arguments' sets",
        )
    binders, scope, _ = read_source(clause)
    family, _, inner = indexing.bind_indices(binders, env)
    factors = dimensions(s.List(chain.span, chain.operands[:1]), scope)
    arguments = [lower_set(s.Row(items[0].span | items[-1].span, tuple(items)), scope, inner) for items in factors]
    result = lower_set(chain.operands[1], scope, inner)
    if result.domain.kind != SetKind.REAL or any(
        symbols(a.size) & set(indices(family)) for x in arguments for a in x.axes
    ):
        raise error_at(
            Code.DECLARATION, "an unspecified function has real values, and arguments of one shape", chain.span
        )
    axes = (*family, *result.axes)
    env.builder.tensors[entity.key] = Tensor(entity.key, axes, Role.FUNCTION, env.span, result.domain, len(family))
    env.theory.functions[entity.key] = Signature(tuple(x.axes for x in arguments), axes, result.domain)


def _is_outside(number: Expr, domain: Domain) -> bool:
    if not number.is_Number:
        return False
    gaps = [None if end is None else sign * (number - end) for sign, end in ((1, domain.lo), (-1, domain.hi))]
    ends = [(gap, is_open) for gap, is_open in zip(gaps, domain.open_ends, strict=True) if gap is not None]
    return any(gap.is_Number and (gap < 0 or (is_open and gap == 0)) for gap, is_open in ends)


def _with_value(tensor: Tensor, shape: Value, value: Value, env: Env) -> Tensor:
    """Make `value` the draw of a random name, or the first value of a parameter or state."""
    if value.axes and not value.loose and not shape.axes:
        raise env.mismatch(f"{tensor.name} is a scalar, and cannot start as {env.describe(value)}", shape, value)
    body = linear_algebra.elementwise(env, "pair", lambda _, x: x, shape, value).body
    carried = [axis for axis in env.examples if axis.index in symbols(body) and axis not in tensor.axes]
    if carried:
        hint = "give it the example index" if tensor.role == Role.RANDOM else ""
        raise error_at(
            Code.EXAMPLE_INDEX,
            f"{tensor.name} is the same for all examples, but its value is not",
            value.span or env.span,
            hint,
        )
    holder = tensor if tensor.role == Role.RANDOM else env.builder.declare(tensor.name, tensor.axes, like=tensor)
    env.builder.equations.append(Equation(holder.name, indices(tensor.axes), tensor.axes, body, span=env.span))
    if holder is not tensor:
        env.builder.initial[tensor.name] = holder.name
    return tensor


def _default_value(tensor: Tensor, shape: Value, env: Env) -> Value:
    """N(0, 1/n) for the weights of a layer and 0 for the rest, or a plain member of a set that has no 0."""
    domain, weights = tensor.domain, shape.axes if shape.axes else tensor.axes
    if domain.kind in (SetKind.SPD, SetKind.ORTH, SetKind.PERM):
        return linear_algebra.identity(shape.axes[0].size)
    if domain.kind == SetKind.SIMPLEX:
        return Value(1 / shape.axes[-1].size)
    ends = [end for end in (domain.lo, domain.hi) if end is not None]
    decided = all(end.is_Number for end in ends) or (domain.lo == 0 and not domain.open_ends[0])
    has_zero = decided and not _is_outside(ZERO, domain) and ZERO in (domain.members or (ZERO,))
    if tensor.role == Role.PARAM and len(weights) > 1 and domain.kind == SetKind.REAL and has_zero and 0 not in ends:
        fan_in = sp.Mul(*(axis.size for axis in weights[1:]))
        body = distributions.standard_normal(tensor.name, indices(tensor.axes)) * ops.SQRT(ONE / fan_in)
        for end, clip in ((domain.lo, ops.MAXIMUM), (domain.hi, ops.MINIMUM)):
            body = body if end is None else clip(body, end * sp.Rational(99, 100))
        return shape.with_body(body)
    if has_zero and (tensor.role != Role.PARAM or len(weights) < 2 or domain.kind != SetKind.REAL):
        return Value(ZERO)
    if domain.lo is not None and domain.hi is not None:
        return Value(domain.lo if domain.is_integer else (domain.lo + domain.hi) / 2)
    return Value(ends[0] + (1 if domain.hi is None else -1))
