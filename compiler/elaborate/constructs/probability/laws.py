"""What a claim `x \\sim N(μ, Σ)` compares: the moments of x with the parameters, or x with a draw of its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from eqc.compiler.elaborate.constructs import distributions, symbolic_requests
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import linear_algebra
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import Read, reads
from eqc.compiler.ir.ops import all_of, select
from eqc.compiler.ir.program import Program, indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import error_at


def part(term: t.OfLaw, env: Env) -> Value:
    x = env.store(linear_algebra.require_real(env.lower(term.sample), env))
    if not _is_random(x, env):
        hint = "declare a name `random`; of a declared density, claim p(x) = \\mathcal{N}(x; \\mu, \\Sigma)"
        raise error_at(Code.DISTRIBUTION, f"{x.text} depends on nothing random", term.sample.span, hint)
    known = [env.lower(value) for value in term.known]
    if term.distribution is None:
        return _moment(x, term, env) if term.order else _stacked([*known, x], env)
    _, parameters = distributions.family_of(term.distribution, env)
    if drawn := next((value for value in parameters if _is_random(value, env, known)), None):
        hint = "put what they depend on after a bar: x \\mid z \\sim \\mathcal{N}(z, 1)"
        raise error_at(Code.DISTRIBUTION, "the parameters of this law are random", drawn.span or term.span, hint)
    if term.order is None:
        return _stacked([*known, distributions.own_draw(term.distribution, env, like=x)], env)
    if term.order == 1:
        return _like(x, parameters[0], env)
    assert isinstance(term.distribution, t.Call)
    variance = distributions.variance_of(term.distribution.arguments[1], parameters[1], x.rank, env)
    if (x.rank, variance.rank) == (1, 2):
        return variance
    each, other = _like(x, variance, env), x.fresh()
    is_diagonal = all_of(ops.EQ(a.index, b.index) for a, b in zip(each.axes, other.axes, strict=True))
    return Value(select(is_diagonal, each.body), each.axes + other.axes)


def _is_random(value: Value, env: Env, known: Sequence[Value] = ()) -> bool:
    """Is it so, even once these are known? To know z_1 is not to know z_2."""
    program = env.builder.program()
    random = set(program.descendants(env.theory.laws))

    @cache
    def varies(read: Read, path: frozenset[str]) -> bool:
        if read.name not in random or any(_holds(other, read) for other in known):
            return False
        if read.name in env.theory.laws or read.name in path:
            return True
        return any(varies(source, path | {read.name}) for source in _sources(read, program))

    return any(varies(read, frozenset()) for read in reads(value.body))


def _holds(known: Value, element: Read) -> bool:
    if not (isinstance(known.body, Read) and known.body.name == element.name):
        return False
    free = indices(known.axes)
    return all(own == other or own in free for own, other in zip(known.body.args, element.args, strict=True))


def _sources(element: Read, program: Program) -> Iterator[Read]:
    for equation in program.definitions[element.name]:
        at = {own: other for own, other in zip(equation.at, element.args, strict=True) if own.is_Symbol}
        yield from (substitute(read, at) for read in equation.reads)


def _stacked(values: Sequence[Value], env: Env) -> Value:
    if len(values) == 1:
        return values[0]
    columns = (linear_algebra.merge_axes(env, x, x.rank) if x.rank > 1 else Value(x.body, x.axes) for x in values)
    return linear_algebra.blocks(env, [[column] for column in columns])


def _like(x: Value, parameter: Value, env: Env) -> Value:
    if parameter.axes and not (x.axes or parameter.loose):
        raise env.mismatch(f"{x.text} is a scalar, and this is {env.describe(parameter)}", parameter, x)
    return (
        linear_algebra.elementwise(env, "pair", lambda _, value: value, x, parameter)
        if x.axes
        else Value(parameter.body)
    )


def _moment(x: Value, term: t.OfLaw, env: Env) -> Value:
    """The mean, or the covariance of each element with each."""
    mean = symbolic_requests.expected(x, [], term.span, env)
    if term.order == 1:
        return mean
    other = x.fresh()
    square = symbolic_requests.expected(Value(x.body * other.body, x.axes + other.axes), [], term.span, env)
    return square.with_body(square.body - mean.aligned(x.axes) * mean.aligned(other.axes))
