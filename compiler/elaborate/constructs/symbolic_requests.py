"""What a claim states exactly where training can only estimate: draws, expectations, integrals, unspecified functions.

Each becomes one of the requests that ir/theory.py lists.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.globals import ShapePending
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import indexing, linear_algebra
from eqc.compiler.elaborate.lower.types import SIMPLEX
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, ZERO, Read, new_index, reads, symbols
from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Domain, Equation, Size, Tensor, indices, reachable
from eqc.compiler.ir.theory import Law, LawKind, Restriction
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, counted, error_at

from .families import Family

_STANDARD = {Family.NORMAL: Domain(), Family.UNIFORM: Domain(SetKind.REAL, ZERO, ONE, (True, True))}
_REGULAR = "its integrals converge absolutely (also with a derivative inside)"


def standard_source(family: Family, name: str, axes: Sequence[Axis], span: Span, env: Env) -> Expr:
    """The noise from which the continuous random name `name` is defined."""
    if family not in _STANDARD:
        raise error_at(Code.DISTRIBUTION, "this distribution does not fit the declared set", span)
    source = env.builder.declare(name, axes, env.span)
    env.builder.tensors[source.name] = replace(source, role=Role.RANDOM, domain=_STANDARD[family])
    env.theory.laws[source.name], env.theory.noise[name] = Law(LawKind(family)), source.name
    return source.read()


def discrete_law(family: Family, parameters: list[Value], shape: Value, domain: Domain, env: Env) -> Law | None:
    """The law of each element, if the distribution is a discrete one that fits the set."""
    v = new_index("v")

    def law(lo: Expr, hi: Expr, mass: Value) -> Law:
        return Law(
            LawKind.DISCRETE,
            Axis(v, lo, hi),
            linear_algebra.elementwise(env, "pair", lambda _, m: m, shape, mass).body,
        )

    match family, parameters:
        case Family.BERNOULLI, (p,):
            return law(ZERO, ONE, p.with_body(select(ops.EQ(v, 1), p.body, 1 - p.body)))
        case Family.POISSON, (rate,):
            return law(ZERO, INFINITY, rate.with_body(ops.POW(rate.body, v) * ops.EXP(-rate.body - ops.LGAMMA(v + 1))))
        case Family.UNIFORM, (lo, hi) if domain.kind == SetKind.INTEGER and not (lo.axes or hi.axes or domain.members):
            if not reads(hi.body - lo.body):
                return law(lo.body, hi.body, Value(1 / (hi.body - lo.body + 1)))
        case Family.UNIFORM, () if domain.kind == SetKind.INTEGER and domain.lo is not None and domain.hi is not None:
            listed = select(
                ops.OR(*(ops.EQ(v, member) for member in domain.members)), ONE / max(1, len(domain.members))
            )
            return law(domain.lo, domain.hi, Value(listed if domain.members else 1 / (domain.hi - domain.lo + 1)))
        case Family.CATEGORICAL, (weights,) if weights.rank == 1 and domain.lo is not None and domain.hi is not None:
            classes = Axis(v, domain.lo, domain.hi)
            if not env.agree(weights.axes[0], classes, env.span):
                raise env.mismatch("there must be one probability for each class", weights)
            tensor = env.builder.tensors.get(weights.body.name) if isinstance(weights.body, Read) else None
            scale = ONE if tensor and tensor.domain.kind == SetKind.SIMPLEX else linear_algebra.total(env, weights)
            return law(domain.lo, domain.hi, Value(weights.aligned([classes]) / scale))
    return None


def any_draw(tensor: Tensor, shape: Value, env: Env) -> Value:
    """A random name without a distribution takes any number of any values of its set, with any probabilities.

    That is as good as every distribution: any finitely many expectations are those of some finite one.
    """
    name, outer = tensor.name, tensor.axes[: len(tensor.axes) - shape.rank]
    if any(symbols(axis.size) & set(indices(outer)) for axis in shape.axes):
        raise error_at(
            Code.DISTRIBUTION, f"the members of {name} share a distribution, so they need one shape", env.span
        )
    count = sp.Symbol(f"outcomes({name})", integer=True, positive=True)
    env.sizes.table[count.name] = Size(count, None, env.span)
    v = axis_of(count, "v")
    values = Tensor(f"values({name})", (v, *shape.axes), Role.GIVEN, env.span, tensor.domain, 1)
    masses = Tensor(f"probabilities({name})", (v,), Role.GIVEN, env.span, SIMPLEX)
    source = Tensor(f"outcome({name})", outer, Role.RANDOM, env.span, family=tensor.family)
    source = as_source(source, Law(LawKind.DISCRETE, v, masses.read()), env)
    env.builder.tensors |= {part.name: part for part in (values, masses, source)}
    env.theory.noise[name] = source.name
    return shape.with_body(values.read(ops.INDEX(source.read()), *indices(shape.axes)))


def sources_behind(names: Sequence[str], env: Env) -> list[str]:
    """The sources of randomness that these tensors depend on, also through the law of another."""
    program = env.builder.program()

    def parents(name: str) -> list[str]:
        mass = env.theory.laws[name].mass if name in env.theory.laws else None
        return program.sources(name) + [read.name for read in (() if mass is None else reads(mass))]

    return [name for name in reachable(names, parents) if name in env.theory.laws]


def expected(value: Value, over: Sequence[str], span: Span, env: Env) -> Value:
    """The mean over the named `random` names, or over all if there are none."""
    value = env.store(value)
    if env.sizes.is_lenient:
        return value
    behind = sources_behind([value.body.name], env)
    sources = [env.theory.noise.get(name, name) for name in over] or behind
    if not behind:
        return value
    for name in behind:
        if name not in sources and (cause := next((s for s in sources_behind([name], env) if s in sources), None)):
            cause = cause.partition(".")[0]
            raise error_at(
                Code.DISTRIBUTION,
                f"{name} is drawn after {cause}, so it cannot stay fixed while {cause} is averaged over",
                span,
            )
    if any(env.theory.laws[name].kind == LawKind.NORMAL for name in behind if name in sources):
        assume_regular(value, span, env)
    return env.store(value.with_body(ops.EXPECTED(value.body, *map(Read, sources))))


def left_open(values: Sequence[Value], known: Sequence[Value], env: Env) -> list[str]:
    """The sources that these values still depend on, once some `random` names are known."""
    fixed = list[str]()
    for value in known:
        name = value.body.name if isinstance(value.body, Read) else ""
        tensor = env.builder.tensors[name] if name in env.theory.noise or name in env.theory.laws else None
        if tensor is None or value.rank < len(tensor.axes) - tensor.examples:
            raise error_at(Code.DISTRIBUTION, "a whole `random` name is expected after the bar", value.span or env.span)
        fixed.append(env.theory.noise.get(name, name))
    for value in known:
        if cause := next((source for source in sources_behind([value.body.name], env) if source not in fixed), None):
            name = next((name for name, source in env.theory.noise.items() if source == cause), cause)
            raise error_at(
                Code.DISTRIBUTION,
                f"{value.text} is drawn after {name}, so {name} must be known too",
                value.span or env.span,
            )
    return [source for source in sources_behind([value.body.name for value in values], env) if source not in fixed]


def outer(env: Env, a: Value, b: Value) -> Value:
    return linear_algebra.multiply(env, replace(a, row=False), replace(b, row=True))


def covariance(a: Value, b: Value, over: Sequence[str], span: Span, env: Env) -> Value:
    means = [expected(value, over, span, env) for value in (a, b)]
    return linear_algebra.elementwise(
        env, "subtract", lambda x, y: x - y, expected(outer(env, a, b), over, span, env), outer(env, *means)
    )


def integral(name: str, lo: Expr, hi: Expr, integrand: Callable[[Value, Env], Value], span: Span, env: Env) -> Value:
    point = Axis(sp.Dummy(name, real=True), -INFINITY, INFINITY)
    inner = env.within(point)
    value = integrand(inner.store(Value(point.index)), inner)
    stored = env.store(Value(value.body, (point, *value.axes)))
    if lo == -INFINITY or hi == INFINITY:
        assume_regular(stored, span, env)
    return env.store(value.with_body(ops.INTEGRAL(stored.body, point.index, lo, hi)))


def assume_regular(integrand: Value, span: Span, env: Env) -> None:
    """How a function without a formula behaves far out is not known, so the verdict says what is taken for granted."""
    behind = () if env.sizes.is_lenient else env.builder.program().ancestors([integrand.body.name])
    if any(name in env.theory.functions for name in behind):
        env.theory.restrictions.append(Restriction(_REGULAR, (), span, env.span, "", ZERO, is_final=True))


def bound_tensor(name: str, shape: Value, domain: Domain, env: Env) -> Value:
    """A new variable for one request to range over."""
    if any(symbols(axis.size) & set(indices(env.loops)) for axis in shape.axes):
        raise error_at(Code.UNSUPPORTED, f"the shape of {name} must not depend on an index here", env.span)
    tensor = env.builder.declare(name, shape.fresh().axes, env.span)
    env.builder.tensors[tensor.name] = replace(tensor, role=Role.BOUND, domain=domain)
    return Value(tensor.read(), tensor.axes).fresh()


def call_unspecified(term: t.Call, arguments: list[Value], env: Env) -> Value:
    """A function of numbers maps over tensors, and one of a vector also takes the entries one by one."""
    name = term.function.key
    if name not in env.theory.functions:
        raise ShapePending
    shapes, tensor = env.theory.functions[name].arguments, env.builder.tensors[name]
    if len(shapes) == 1 and len(shapes[0]) == 1 and arguments[1:]:
        arguments = [linear_algebra.blocks(env, [[argument] for argument in arguments])]
    if len(arguments) != len(shapes):
        raise error_at(
            Code.ARGUMENTS,
            f"{name} takes {counted(len(shapes), 'argument')}, not {len(arguments)}",
            term.span,
        )
    if not any(shapes) and len(tensor.axes) == len(term.items) and any(argument.axes for argument in arguments):
        shape = linear_algebra.common_shape(env, arguments, "apply a function to")
        elements = [Value(argument.aligned(shape.axes)) for argument in arguments]
        return shape.with_body(call_unspecified(term, elements, env.within(*shape.axes)).body)
    return indexing.subscript(call(name, arguments, term, env), term.items, term.span, env)


def call(name: str, arguments: Sequence[Value], term: t.Call, env: Env, at: Sequence[Expr] = ()) -> Value:
    """The result of an unspecified function, or its part with these leading subscripts."""
    shapes, tensor = env.theory.functions[name].arguments, env.builder.tensors[name]
    given = [_argument(term, argument, shape, env) for argument, shape in zip(arguments, shapes, strict=True)]
    result = Value(tensor.read(), tensor.axes, span=term.span).fresh()
    result = result.substitute(dict(zip(indices(result.axes), at, strict=False)))
    return env.store(result.with_body(ops.CALL(result.body, *given)))


def _argument(term: t.Call, value: Value, shape: tuple[Axis, ...], env: Env) -> Read:
    wanted = Value(ZERO, shape).fresh()
    fits = value.rank == wanted.rank and all(map(env.agree, value.axes, shape, [term.span] * value.rank))
    if not (fits or value.loose):
        raise env.mismatch(f"{term.function.key} takes {env.describe(wanted)} here, not {env.describe(value)}", value)
    return whole(value, shape, env)


def whole(value: Value, shape: tuple[Axis, ...], env: Env) -> Read:
    """A value of this shape as the operand of a request: a read with only its leading indices."""
    wanted = Value(ZERO, shape).fresh()
    body = value.aligned(wanted.axes)
    enclosing = env.enclosing([body])
    tensor = env.builder.declare(env.stem, boxed((*enclosing, *wanted.axes)), env.span)
    env.emit(Equation(tensor.name, indices(tensor.axes), (*enclosing, *wanted.axes), body))
    return Read(tensor.name, *indices(enclosing))


def as_source(tensor: Tensor, law: Law, env: Env) -> Tensor:
    """A discrete random name is a source itself."""
    assert law.outcome is not None
    env.theory.laws[tensor.name] = law
    hi = None if law.outcome.hi == INFINITY else law.outcome.hi
    return replace(tensor, domain=Domain(SetKind.INTEGER, law.outcome.lo, hi, members=tensor.domain.members))
