"""What a claim states exactly where training can only estimate: draws, expectations, integrals, unspecified functions.

Each becomes one of the requests that compiler/claims.py lists.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr

from eqc.compiler.elaborate.core.bounding_box import boxed
from eqc.compiler.elaborate.core.env import Frame, NotYet, Value, Work, axis_of
from eqc.compiler.elaborate.lower import indexing, linear_algebra
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import INFINITY, ONE, ZERO, Read, new_index, reads, symbols
from eqc.compiler.ir.kinds import Role, SetKind
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Domain, Equation, Size, Tensor, indices, reachable
from eqc.compiler.ir.theory import Law, LawKind
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, counted, error_at

from . import expressions as lowering

SIMPLEX = Domain(SetKind.SIMPLEX, ZERO, ONE)
_STANDARD = {"normal": Domain(), "uniform": Domain(SetKind.REAL, ZERO, ONE, (True, True))}


def standard_source(kind: str, name: str, axes: Sequence[Axis], span: Span, frame: Frame) -> Expr:
    """The noise from which the continuous random name `name` is defined."""
    if kind not in _STANDARD:
        raise error_at(Code.DISTRIBUTION, "this distribution does not fit the declared set", span)
    work = frame.work
    source = work.declare(name, axes, frame.span)
    work.tensors[source.name] = replace(source, role=Role.RANDOM, domain=_STANDARD[kind])
    work.laws[source.name], work.noise[name] = Law(LawKind(kind)), source.name
    return source.read()


def discrete_law(family: str, parameters: list[Value], shape: Value, domain: Domain, frame: Frame) -> Law | None:
    """The law of each element, if the distribution is a discrete one that fits the set."""
    v = new_index("v")

    def law(lo: Expr, hi: Expr, mass: Value) -> Law:
        return Law(
            LawKind.DISCRETE,
            Axis(v, lo, hi),
            linear_algebra.elementwise(frame, "pair", lambda _, m: m, shape, mass).body,
        )

    match family, parameters:
        case "bernoulli", (p,):
            return law(ZERO, ONE, p.with_body(select(ops.EQ(v, 1), p.body, 1 - p.body)))
        case "poisson", (rate,):
            return law(ZERO, INFINITY, rate.with_body(ops.POW(rate.body, v) * ops.EXP(-rate.body - ops.LGAMMA(v + 1))))
        case "uniform", (lo, hi) if domain.kind == SetKind.INTEGER and not (lo.axes or hi.axes or domain.members):
            if not reads(hi.body - lo.body):
                return law(lo.body, hi.body, Value(1 / (hi.body - lo.body + 1)))
        case "uniform", () if domain.kind == SetKind.INTEGER and domain.lo is not None and domain.hi is not None:
            listed = select(
                ops.OR(*(ops.EQ(v, member) for member in domain.members)), ONE / max(1, len(domain.members))
            )
            return law(domain.lo, domain.hi, Value(listed if domain.members else 1 / (domain.hi - domain.lo + 1)))
        case "categorical", (weights,) if weights.rank == 1 and domain.lo is not None and domain.hi is not None:
            classes = Axis(v, domain.lo, domain.hi)
            if not frame.agree(weights.axes[0], classes, frame.span):
                raise frame.mismatch("there must be one probability for each class", weights)
            tensor = frame.work.tensors.get(weights.body.name) if isinstance(weights.body, Read) else None
            scale = ONE if tensor and tensor.domain.kind == SetKind.SIMPLEX else linear_algebra.total(frame, weights)
            return law(domain.lo, domain.hi, Value(weights.aligned([classes]) / scale))
    return None


def any_draw(tensor: Tensor, shape: Value, frame: Frame) -> Value:
    """A random name without a distribution takes any number of any values of its set, with any probabilities.

    That is as good as every distribution: any finitely many expectations are those of some finite one.
    """
    work, name, outer = frame.work, tensor.name, tensor.axes[: len(tensor.axes) - shape.rank]
    if any(symbols(axis.size) & set(indices(outer)) for axis in shape.axes):
        raise error_at(
            Code.DISTRIBUTION, f"the members of {name} share a distribution, so they need one shape", frame.span
        )
    count = sp.Symbol(f"outcomes({name})", integer=True, positive=True)
    work.size_table[count.name] = Size(count, None, frame.span)
    v = axis_of(count, "v")
    values = Tensor(f"values({name})", (v, *shape.axes), Role.GIVEN, frame.span, tensor.domain, 1)
    masses = Tensor(f"probabilities({name})", (v,), Role.GIVEN, frame.span, SIMPLEX)
    source = Tensor(f"outcome({name})", outer, Role.RANDOM, frame.span, family=tensor.family)
    source = as_source(source, Law(LawKind.DISCRETE, v, masses.read()), work)
    work.tensors |= {part.name: part for part in (values, masses, source)}
    work.noise[name] = source.name
    return shape.with_body(values.read(ops.INDEX(source.read()), *indices(shape.axes)))


def sources_behind(names: Sequence[str], work: Work) -> list[str]:
    """The sources of randomness that these tensors depend on, also through the law of another."""
    program = work.program()

    def parents(name: str) -> list[str]:
        mass = work.laws[name].mass if name in work.laws else None
        return program.sources(name) + [read.name for read in (() if mass is None else reads(mass))]

    return [name for name in reachable(names, parents) if name in work.laws]


def expected(value: Value, over: Sequence[str], span: Span, frame: Frame) -> Value:
    """The mean over the named `random` names, or over all if there are none."""
    work, value = frame.work, frame.store(value)
    if work.lenient:
        return value
    behind = sources_behind([value.body.name], work)
    sources = [work.noise.get(name, name) for name in over] or behind
    if not behind:
        return value
    for name in behind:
        if name not in sources and (cause := next((s for s in sources_behind([name], work) if s in sources), None)):
            cause = cause.partition(".")[0]
            raise error_at(
                Code.DISTRIBUTION,
                f"{name} is drawn after {cause}, so it cannot stay fixed while {cause} is averaged over",
                span,
            )
    return frame.store(value.with_body(ops.EXPECTED(value.body, *map(Read, sources))))


def left_open(values: Sequence[Value], known: Sequence[Value], frame: Frame) -> list[str]:
    """The sources that these values still depend on, once some `random` names are known."""
    work, fixed = frame.work, list[str]()
    for value in known:
        name = value.body.name if isinstance(value.body, Read) else ""
        tensor = work.tensors[name] if name in work.noise or name in work.laws else None
        if tensor is None or value.rank < len(tensor.axes) - tensor.examples:
            raise error_at(
                Code.DISTRIBUTION, "a whole `random` name is expected after the bar", value.span or frame.span
            )
        fixed.append(work.noise.get(name, name))
    for value in known:
        if cause := next((source for source in sources_behind([value.body.name], work) if source not in fixed), None):
            name = next((name for name, source in work.noise.items() if source == cause), cause)
            raise error_at(
                Code.DISTRIBUTION,
                f"{value.text} is drawn after {name}, so {name} must be known too",
                value.span or frame.span,
            )
    return [source for source in sources_behind([value.body.name for value in values], work) if source not in fixed]


def outer(frame: Frame, a: Value, b: Value) -> Value:
    return linear_algebra.multiply(frame, replace(a, row=False), replace(b, row=True))


def covariance(a: Value, b: Value, over: Sequence[str], span: Span, frame: Frame) -> Value:
    means = [expected(value, over, span, frame) for value in (a, b)]
    return linear_algebra.elementwise(
        frame, "subtract", lambda x, y: x - y, expected(outer(frame, a, b), over, span, frame), outer(frame, *means)
    )


def integral(term: t.Integral, lo: Expr, hi: Expr, frame: Frame) -> Value:
    point = Axis(sp.Dummy(term.variable.key, real=True), -INFINITY, INFINITY)
    inner = frame.within(point)
    value = lowering.lower(term.body, inner.bind({term.variable: inner.store(Value(point.index))}))
    integrand = frame.store(Value(value.body, (point, *value.axes)))
    return frame.store(value.with_body(ops.INTEGRAL(integrand.body, point.index, lo, hi)))


def call_unspecified(term: t.Call, arguments: list[Value], frame: Frame) -> Value:
    """A function of numbers maps over tensors, and one of a vector also takes the entries one by one."""
    name = term.function.key
    if name not in frame.work.functions:
        raise NotYet
    shapes, tensor = frame.work.functions[name].arguments, frame.work.tensors[name]
    if len(shapes) == 1 and len(shapes[0]) == 1 and arguments[1:]:
        arguments = [linear_algebra.blocks(frame, [[argument] for argument in arguments])]
    if len(arguments) != len(shapes):
        raise error_at(
            Code.ARGUMENTS,
            f"{name} takes {counted(len(shapes), 'argument')}, not {len(arguments)}",
            term.span,
        )
    if not any(shapes) and len(tensor.axes) == len(term.items) and any(argument.axes for argument in arguments):
        shape = linear_algebra.common_shape(frame, arguments, "apply a function to")
        elements = [Value(argument.aligned(shape.axes)) for argument in arguments]
        return shape.with_body(call_unspecified(term, elements, frame.within(*shape.axes)).body)
    return indexing.subscript(call(name, arguments, term, frame), term.items, term.span, frame)


def call(name: str, arguments: Sequence[Value], term: t.Call, frame: Frame) -> Value:
    """The whole result of an unspecified function."""
    shapes, tensor = frame.work.functions[name].arguments, frame.work.tensors[name]
    whole = [_argument(term, argument, shape, frame) for argument, shape in zip(arguments, shapes, strict=True)]
    result = Value(tensor.read(), tensor.axes, span=term.span).fresh()
    return frame.store(result.with_body(ops.CALL(result.body, *whole)))


def _argument(term: t.Call, value: Value, shape: tuple[Axis, ...], frame: Frame) -> Read:
    wanted = Value(ZERO, shape).fresh()
    fits = value.rank == wanted.rank and all(map(frame.agree, value.axes, shape, [term.span] * value.rank))
    if not (fits or value.loose):
        raise frame.mismatch(f"{term.function.key} takes {frame.kind(wanted)} here, not {frame.kind(value)}", value)
    body = value.aligned(wanted.axes)
    context = frame.context([body])
    tensor = frame.work.declare(frame.stem, boxed((*context, *wanted.axes)), frame.span)
    frame.emit(Equation(tensor.name, indices(tensor.axes), (*context, *wanted.axes), body))
    return Read(tensor.name, *indices(context))


def as_source(tensor: Tensor, law: Law, work: Work) -> Tensor:
    """A discrete random name is a source itself."""
    assert law.outcome is not None
    work.laws[tensor.name] = law
    hi = None if law.outcome.hi == INFINITY else law.outcome.hi
    return replace(tensor, domain=Domain(SetKind.INTEGER, law.outcome.lo, hi, members=tensor.domain.members))
