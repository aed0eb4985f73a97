"""The integral over all values of a variable, which for integers is a sum; and a term at other values of names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sympy import Expr

from eqc.compiler.elaborate.constructs import symbolic_requests
from eqc.compiler.elaborate.constructs.families import FAMILIES, Family
from eqc.compiler.elaborate.constructs.variables import behind, forget_restrictions
from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.runs import Order
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import indexing, linear_algebra
from eqc.compiler.elaborate.mode import Mode, UnavailableInMode, only_in_claims
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, TRUE, ZERO, Read, is_op, new_index
from eqc.compiler.ir.kinds import Combine, Role, SetKind
from eqc.compiler.ir.ops import all_of, between, select
from eqc.compiler.ir.program import Axis, Domain, indices
from eqc.compiler.ir.traversal import transform
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, SpecError, error_at, two_readings

Integrand = Callable[[Value, Env], Value]


def order_in(env: Env) -> Order:
    return Order(env.loops, env.guard, lambda expr: env.sizes.value(env.sizes.resolve(expr)))


def decided(value: Value, env: Env) -> Value:
    """Without the choices that the ranges of its indices settle."""
    order = order_in(env.within(*value.axes))

    def rule(node: Expr) -> Expr:
        return select(order.holds(node.args[0]), *node.args[1:]) if is_op(node, ops.SELECT) else node

    return replace(value, body=transform(value.body, rule))


# The notation.


def integral_over(term: t.IntegralOver, env: Env) -> Value:
    if not env.mode.is_exact:
        hint = "a model integrates over one real variable, between limits: \\int_0^1 x^2 \\, dx"
        raise only_in_claims("only a claim can integrate over the whole set of a name", term.span, hint)
    use = term.variable
    whole = env.lower(replace(term.like, items=())) if term.like else None
    if whole and term.like and term.like.items and term.like is not use and not use.items:
        whole = env.lower(term.like)  # the x'_t of dx'_t is a name of its own
    members = _members(use, whole, env) if whole and use.items else None
    shape, domain = _set_of(term, whole, members, env)
    if term.sign == "sum" and not domain.is_integer:
        raise error_at(Code.WRONG_KIND, f"{use.span.text} is real, so it takes an integral and not a sum", use.span)
    if term.sign == "int" and not (term.set or shape.axes or domain.is_integer or _holds_a_density(term.body, env)):
        x = use.span.text
        hints = "\\int_{\\mathbb{R}} for the whole line, or both limits", f"\\int_a^{{{x}}} for an antiderivative"
        raise two_readings("this integral has no limits, so it could be an antiderivative", term.span, *hints)

    def integrand(value: Value, inner: Env) -> Value:
        if whole and members:
            value = _spliced(whole, members, value, inner)
        return lowered_at(term.body, {use.entity: value}, inner, is_new=members is None)

    return integrated(use.entity.key, shape, domain, integrand, term.span, env)


def _members(use: t.Use, whole: Value, env: Env) -> Axis:
    if use.items[1:] or not whole.axes:
        raise error_at(Code.WRONG_KIND, "a name, one of its members or a run of them is expected here", use.span)
    return members_in(use.items[0], whole.axes[0], use.span, env)


def members_in(item: t.Term, axis: Axis, span: Span, env: Env) -> Axis:
    """The part of an axis that a subscript picks. A slice may leave off an end."""
    if not isinstance(item, t.Slice):
        at = indexing.integer(item, env)
        indexing.use_axis(at, axis, Value(ZERO, span=span), item.span, env)
        return Axis(new_index(axis.index.name), at, at)
    lo, hi = (indexing.integer(end, env) if end else own for end, own in ((item.lo, axis.lo), (item.hi, axis.hi)))
    part = Axis(new_index(axis.index.name), lo, hi)
    env.check_length(part.size, item.span)
    env.within(part).check_access(part.index, axis, span.text, item.span)
    return part


def _set_of(term: t.IntegralOver, whole: Value | None, members: Axis | None, env: Env) -> tuple[Value, Domain]:
    """Its declaration's, unless one stands below the sign. With neither, its uses give its shape."""
    use, shape, domain = term.variable, None, Domain()
    if whole and term.like:
        shape = whole.fresh()
        if members:
            rest = shape.substitute({shape.axes[0].index: members.lo}).axes
            shape = Value(ZERO, rest if members.lo == members.hi else (members, *rest))
        domain = declared_set(term.like.entity, env)
    if term.set:
        stated = Value(ZERO, tuple(axis_of(indexing.integer(size, env)) for size in term.set.sizes), span=term.set.span)
        if shape and (
            shape.rank != stated.rank or not all(map(env.agree, shape.axes, stated.axes, [use.span] * shape.rank))
        ):
            message = f"{use.span.text} is {env.describe(shape)}, so it cannot range over this set"
            raise env.mismatch(message, stated, replace(shape, span=use.span))
        ends = [env.lower(end) for end in term.set.ends]
        if wide := next((end for end in ends if end.axes), None):
            raise env.mismatch("the ends of an interval are numbers", wide)
        lo, hi = [None if end.body.has(INFINITY) else end.body for end in ends] or (None, None)
        return shape or stated, Domain(SetKind.REAL, lo, hi)
    if shape:
        return shape, domain
    unknown = error_at(Code.DECLARATION, f"{use.span.text} needs a set", use.span, "write \\int_{\\mathbb{R}^n}")
    try:
        with env.attempt(keep=False):
            shapes = list(_shapes_as_an_outcome(use.entity, term.body, env))
    except (ShapePending, SpecError):  # the parameters use a name that is bound further in
        if not use.bold:
            raise unknown from None
        shapes = []
    if shapes:
        return Value(ZERO, max(shapes, key=len)).fresh(), domain
    if not use.bold:
        return Value(ZERO), domain
    if not use.entity.name.stem.text[0].islower():
        raise unknown
    return Value(ZERO, (axis_of(env.sizes.unknown(unknown)),)), domain


def _shapes_as_an_outcome(variable: Entity, body: t.Term, env: Env) -> Iterator[tuple[Axis, ...]]:
    """What the densities in an integrand say of the shape of a name that they are of."""

    def is_it(term: t.Term) -> bool:
        return isinstance(term, t.Use) and term.entity is variable and not term.items

    for call in (term for term in t.walk(body) if isinstance(term, t.Call)):
        if isinstance(call, t.Probability) and (network := env.theory.networks.get(call.function)):
            own = (x for x in call.events if is_it(x.value) and x.variable in network.variables and not x.members)
            yield from (network.variables[event.variable].axes for event in own)
        is_normal, parts = FAMILIES.get(call.function.key, (None,))[0] == Family.NORMAL, call.items + call.arguments
        if is_normal and len(parts) == 3 and is_it(parts[0]):
            mean, variance = (env.lower(part) for part in parts[1:])
            yield mean.axes or variance.axes[:1]


def declared_set(entity: Entity, env: Env) -> Domain:
    """What is defined, and an argument of a function, may be any real tensor."""
    value = env.globals.values.get(entity) if entity.is_declared else None
    tensor = env.builder.tensors.get(getattr(value.body, "name", "")) if value else None
    if value and tensor is None:
        return Domain(SetKind.COMPLEX)
    return tensor.domain if tensor else Domain()


def _holds_a_density(body: t.Term, env: Env) -> bool:
    """By custom, an integral of one that has no limits is over everything."""
    return any(
        entity.kind == EntityKind.DISTRIBUTION or (entity.kind == EntityKind.BUILTIN and entity.key in FAMILIES)
        for entity in behind(body, env)
    )


def _spliced(whole: Value, members: Axis, part: Value, env: Env) -> Value:
    """A sequence with other values for some of its members."""
    whole = whole.fresh()
    first, *rest = whole.axes
    new = part.aligned(rest if members.lo == members.hi else [replace(members, index=first.index), *rest])
    is_new = (
        ops.EQ(first.index, members.lo) if members.lo == members.hi else between(members.lo, first.index, members.hi)
    )
    return decided(replace(whole, body=select(is_new, new, whole.body)), env)


# The requests.


def integrated(name: str, shape: Value, domain: Domain, integrand: Integrand, span: Span, env: Env) -> Value:
    """Over every tensor of that shape whose elements lie in `domain`."""
    is_listed = domain.kind == SetKind.INTEGER and domain.lo is not None and (domain.hi is not None or not shape.axes)
    if not (domain.kind == SetKind.REAL or is_listed) or (domain.members and shape.axes):
        hint = "it must be a real number or tensor, or run over a range of integers"
        raise error_at(Code.UNSUPPORTED, f"eqc cannot integrate over the set of {name}", span, hint)
    lo, hi = -INFINITY if domain.lo is None else domain.lo, INFINITY if domain.hi is None else domain.hi
    if shape.axes:
        return _over_tensor(name, shape.fresh(), domain, integrand, span, env)
    if not is_listed:
        return symbolic_requests.integral(name, lo, hi, integrand, span, env)
    axis = Axis(new_index(name), lo, hi)
    among = ops.OR(*(ops.EQ(axis.index, member) for member in domain.members)) if domain.members else TRUE
    return env.store(integrand(Value(axis.index), env.within(axis).where(among)), Combine.SUM, [axis], among)


def _over_tensor(name: str, shape: Value, domain: Domain, integrand: Integrand, span: Span, env: Env) -> Value:
    refuse_to_derive(span, env)
    leading = env.enclosing(limit for axis in shape.axes for limit in (axis.lo, axis.hi))
    tensor = env.builder.declare(name, (*boxed(leading), *shape.axes), env.span)
    values, family = domain if domain.is_integer else Domain(), len(leading) + 1  # a run of members may be empty
    env.builder.tensors[tensor.name] = replace(tensor, role=Role.BOUND, domain=values, family=family)
    point = replace(shape, body=tensor.read(), recurring=frozenset())
    with unrestricted([point], env):
        value = integrand(point, env)
    if not domain.is_integer and (domain.lo, domain.hi) != (None, None):
        pairs = ((domain.lo, point.body), (point.body, domain.hi))
        is_inside = all_of(ops.LT(a, b) for a, b in pairs if a is not None and b is not None)
        strays = linear_algebra.total(env, point.with_body(select(is_inside, 0, 1)))
        value = value.with_body(select(ops.EQ(strays, 0), value.body))
    value = env.store(value)
    if not domain.is_integer:
        symbolic_requests.assume_regular(value, span, env)
    return env.store(value.with_body(ops.INTEGRAL_OVER(value.body, Read(tensor.name, *indices(leading)))))


def refuse_to_derive(span: Span, env: Env) -> None:
    if env.mode is Mode.DERIVATION:
        message = "this integrates over a whole tensor, for which derive has no formula"
        raise UnavailableInMode(*error_at(Code.UNSUPPORTED, message, span).diagnostics)


@contextmanager
def unrestricted(variables: Sequence[Value], env: Env) -> Iterator[None]:
    """What an integrand needs of its variables is no condition on the claim. It is left to the search."""
    first = len(env.theory.restrictions)
    yield
    for variable in variables:
        forget_restrictions(first, variable, None, env)


# Other values of names.


def lowered_at(body: t.Term, values: Mapping[Entity, Value], env: Env, is_new: bool = False) -> Value:
    """A term with these values for some names, and for what is defined from them. `is_new`: nothing else reads them."""
    made = [e for e in behind(body, env) if e.kind in (EntityKind.DEFINED, EntityKind.RANDOM) and e not in values]
    feeding = set(behind([t.Use(body.span, entity) for entity in made], env))
    has_locals = any(entity in env.bindings for entity in made)
    if any(e in env.globals.values and (e in feeding or has_locals or e.examples) for e in values):
        return _under_a_bar(body, values, env)
    functions = (entity for entity in env.globals.uses(body) if entity.kind == EntityKind.FUNCTION)
    parts = t.walk((body, *map(env.globals.pieces, functions)))
    if not is_new and any(isinstance(term, t.Derivative | t.Replaced) for term in parts):
        values = {entity: env.store(value) if entity.varied else value for entity, value in values.items()}
    return env.bind(values).lower(body)


def _under_a_bar(body: t.Term, values: Mapping[Entity, Value], env: Env) -> Value:
    """All are replaced at once, since one's new value may be made of another's old one."""
    span, formals = body.span, {entity: Entity(entity.name, EntityKind.FORMAL) for entity in values}
    env = env.bind({entity: env.store(env.bindings[entity]) for entity in values if entity in env.bindings})
    old = tuple(t.Use(span, entity, (), entity.examples) for entity in values)
    new = tuple(t.Use(span, formal) for formal in formals.values())
    with unrestricted([env.lower(use) for use in old], env):
        inner = env.bind({formals[entity]: value for entity, value in values.items()})
        return inner.lower(t.Replaced(span, body, old, new, (s.Row(span, ()),) * len(old)))
