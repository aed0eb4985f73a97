"""Distributions: their draws, their densities and divergences (whose formulas are in the prelude), and moments."""

from __future__ import annotations

import zlib
from dataclasses import replace

from sympy import Expr, Integer

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value, axis_of
from eqc.compiler.elaborate.lower import linear_algebra
from eqc.compiler.elaborate.mode import Mode, only_in_claims
from eqc.compiler.elaborate.names.random_variables import MOMENTS
from eqc.compiler.elaborate.names.scopes import EntityKind, Name, Stem
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import KEY, ONE, PI, TRUE, ZERO, Read, symbols
from eqc.compiler.ir.kinds import Combine, MatrixOp, Role, SetKind
from eqc.compiler.ir.ops import select
from eqc.compiler.ir.program import Axis, Domain, Equation, indices
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Span, error_at, two_readings

from . import symbolic_requests
from .families import FAMILIES, Family

DRAWS = Integer(16)

NAMES = {
    Name(Stem("N", "cal")), *(Name(Stem(word)) for word in (*list(FAMILIES)[1:], "Var", "Cov")),
    Name(Stem("E", "blackboard")), Name(Stem("D"), ("KL",)),
}  # fmt: skip


def call(term: t.Call, env: Env) -> Value:
    name = term.function.key
    if name == "D_KL":
        return _divergence(term, env)
    if name not in FAMILIES:
        return _moment(term, env)
    family, count = FAMILIES[name]
    if len(term.items) + len(term.arguments) != count + 1 or len(term.items) > 1:
        hint = "write \\mathcal{N}(x; \\mu, \\sigma^2) for a density; a draw needs a `random` declaration"
        raise error_at(Code.ARGUMENTS, f"a {family} density takes its argument and {count} parameters", term.span, hint)
    x, *parameters = (env.lower(part) for part in (*term.items, *term.arguments))
    if family == Family.NORMAL:
        parameters[1] = variance_of(term.arguments[-1], parameters[1], max(x.rank, parameters[0].rank), env)
    if family == Family.CATEGORICAL:
        return env.call_prelude("categorical_density", x, *parameters)
    if family == Family.NORMAL and (offset := _offset(x, parameters[0], parameters[1:], env)):
        return env.call_prelude("correlated_normal_density", offset, parameters[1])
    each = env.call_prelude(f"{family}_density", x, *parameters)
    return Value(linear_algebra.total(env, each, Combine.PROD))


def _offset(a: Value, b: Value, variances: list[Value], env: Env) -> Value | None:
    """The vector a − b, if one of the variances is a covariance matrix. Between two numbers, a square one is."""
    rank = max(a.rank, b.rank)
    matrix = next((v for v in variances if v.rank == 2 and (rank == 1 or linear_algebra.is_square(env, v))), None)
    if matrix is None or rank > 1:
        return None
    offset = linear_algebra.elementwise(env, "subtract", lambda x, y: x - y, a, b)
    return offset if rank else Value(offset.body, matrix.fresh().axes[:1])


def variance_of(term: t.Term, value: Value, rank: int, env: Env) -> Value:
    """σ²𝐈 is the scalar σ², whatever the shape of the draw: its elements are independent."""
    if not value.axes and t.is_multiple_of_size_i(term):
        raise linear_algebra.identity_or_size(term.span)
    if value.rank != 2 or not (rank > 1 or env.sizes.is_open(value.axes[0].size)) or value.at(ONE, ONE + 1) != 0:
        return value
    diagonal = value.at(value.axes[0].index, value.axes[0].index)
    return value if value.axes[0].index in symbols(diagonal) else Value(diagonal, span=value.span)


def family_of(term: t.Term, env: Env) -> tuple[Family, list[Value]]:
    if not (isinstance(term, t.Call) and term.function.kind == EntityKind.BUILTIN and term.function.key in FAMILIES):
        hint = "for example: \\mathcal{N}(0, 1), or a density that is declared with `given`"
        raise error_at(Code.WRONG_KIND, "a distribution is expected here", term.span, hint)
    family, count = FAMILIES[term.function.key]
    if term.items[1:] or len(term.arguments) not in (count, 0 if family == Family.UNIFORM else count):
        raise error_at(Code.ARGUMENTS, f"the {family} distribution has {count} parameters", term.span)
    return family, [env.lower(argument) for argument in term.arguments]


def _family_or_vector(term: t.Term, env: Env) -> tuple[Family, list[Value]]:
    """A vector that is declared on the simplex is a categorical distribution."""
    value = env.lower(term) if isinstance(term, t.Use) else None
    tensor = env.builder.tensors.get(value.body.name) if value and isinstance(value.body, Read) else None
    on_simplex = value and value.rank == 1 and tensor and tensor.domain.kind == SetKind.SIMPLEX
    whole = value and on_simplex and value.body.args[-1] == value.axes[0].index
    return (Family.CATEGORICAL, [value]) if value and whole else family_of(term, env)


def _divergence(term: t.Call, env: Env) -> Value:
    if len(term.arguments) != 2:
        raise error_at(Code.ARGUMENTS, "a divergence takes two distributions", term.span)
    (family, p), (other, q) = (_family_or_vector(argument, env) for argument in term.arguments)
    if family != other or not p or not q:
        raise error_at(Code.DISTRIBUTION, "a divergence needs two distributions of one family", term.span)
    for normal, parameters in zip(term.arguments, (p, q), strict=True) if family == Family.NORMAL else ():
        assert isinstance(normal, t.Call)
        if rank := max(p[0].rank, q[0].rank):
            parameters[1] = variance_of(normal.arguments[1], parameters[1], rank, env)
    if family == Family.NORMAL and (offset := _offset(p[0], q[0], [p[1], q[1]], env)):
        covariances = (_covariance(value, offset.axes[0].size, env) for value in (p[1], q[1]))
        return env.call_prelude("correlated_normal_divergence", offset, *covariances)
    return Value(linear_algebra.total(env, env.call_prelude(f"{family}_divergence", *p, *q)))


def _covariance(value: Value, size: Expr, env: Env) -> Value:
    unit = linear_algebra.identity(size)
    if value.rank == 2:
        return linear_algebra.elementwise(env, "pair", lambda a, _: a, value, unit)
    return unit.with_body(linear_algebra.times(unit.body, value.aligned(unit.axes[: value.rank])))


def _moment(term: t.Call, env: Env) -> Value:
    """An expectation, a variance or a covariance, estimated from a number of fresh draws."""
    name = term.function.key
    if len(term.arguments) not in MOMENTS[name]:
        count = "2 arguments" if name == "Cov" else "1 argument"
        raise error_at(Code.ARGUMENTS, f"{term.function.name.stem.text} takes {count}", term.span)
    if isinstance(term, t.Moment) and not env.mode.is_exact:
        hint = "declare a `random` name, and write \\mathbb{E}_z[…]"
        raise only_in_claims("only a claim can use this", term.span, hint)
    if isinstance(term, t.Moment) and term.distribution:
        env = env.bind({t.entities(term.items)[0]: own_draw(term.distribution, env)})
    chosen = [env.lower(item).body for item in term.items]
    if set(chosen) & set(indices(env.examples)):
        hint = f"write \\frac{{1}}{{I}} \\sum_i {term.arguments[0].span.text} for the mean over the examples"
        raise error_at(
            Code.DISTRIBUTION,
            "an expectation is over `random` names",
            term.span,
            hint,
            "write \\mathbb{E}[…] for that over draws",
        )
    over = [read.name for read in chosen if isinstance(read, Read)]
    if len(over) < len(chosen) or not all(
        n in env.theory.noise or env.builder.tensors[n].role == Role.RANDOM for n in over
    ):
        raise error_at(Code.DISTRIBUTION, "an expectation is over `random` names", term.span)
    values = [_random_value(argument, term.span, env) for argument in term.arguments]
    values = [(value if name == "E_bb" else linear_algebra.require_real(value, env), drawn) for value, drawn in values]
    if name != "E_bb" and (matrix := next((value for value, _ in values if value.rank > 1), None)):
        raise env.mismatch("a variance is of a scalar or a vector", matrix)
    if isinstance(term, t.Moment) and term.known and not env.sizes.is_lenient:
        known = [env.lower(part) for part in term.known]
        if not (over := symbolic_requests.left_open([value for value, _ in values], known, env)):
            return (
                values[0][0]
                if name == "E_bb"
                else symbolic_requests.outer(env, values[0][0], values[-1][0]).with_body(ZERO)
            )
    if env.mode.is_exact and name == "E_bb":
        return symbolic_requests.expected(values[0][0], over, term.span, env)
    if env.mode.is_exact:
        return symbolic_requests.covariance(values[0][0], values[-1][0], over, term.span, env)
    draw = axis_of(env.sizes.setting("draws", DRAWS), "s")
    inner, samples = env.within(draw), []
    for value, drawn in values:
        names = [Read(n) for name in over or drawn for n in _parts_of_draw(name, env)]
        samples.append(inner.store(value.with_body(ops.DRAWN(value.body, draw.index, *names))))
    means = [env.store(x.with_body(x.body / draw.size), Combine.SUM, [draw]) for x in samples]
    if name == "E_bb":
        return means[0]
    a, b = (samples[k].with_body(samples[k].body - means[k].body) for k in (0, -1))
    spread = symbolic_requests.outer(inner, a, b)
    return env.store(spread.with_body(spread.body / (draw.size - 1)), Combine.SUM, [draw])


def own_draw(distribution: t.Term, env: Env, like: Value | None = None) -> Value:
    """A random name without a declaration. It has the shape of `like`, or else of the first parameter."""
    family, parameters = family_of(distribution, env)
    if not parameters:
        raise error_at(Code.DISTRIBUTION, "this distribution needs its limits", distribution.span)
    first = parameters[0]
    axes = parameters[-1].axes[:1] if family == Family.NORMAL and not first.axes else first.axes
    shape = Value(ZERO, like.axes if like else () if family == Family.CATEGORICAL else axes).fresh()
    enclosing = env.enclosing(part for value in parameters for part in (value.body, *(a.size for a in value.axes)))
    tensor = env.builder.declare(env.stem, (*enclosing, *shape.axes), env.span)
    classes = (
        Domain(SetKind.INTEGER, ONE, first.axes[0].size) if family == Family.CATEGORICAL and first.axes else Domain()
    )
    if like and family == Family.UNIFORM and env.as_index(like.body) is not None:
        classes = Domain(SetKind.INTEGER)
    if law := symbolic_requests.discrete_law(family, parameters, shape, classes, env):
        env.builder.tensors[tensor.name] = symbolic_requests.as_source(replace(tensor, role=Role.RANDOM), law, env)
    else:
        body = draw(distribution, tensor.name, shape, classes, enclosing, env).aligned(shape.axes)
        env.emit(Equation(tensor.name, indices(tensor.axes), tensor.axes, body))
    return shape.with_body(tensor.read())


def _random_value(argument: t.Term, span: Span, env: Env) -> tuple[Value, list[str]]:
    """What an expectation is of, and the random names that it depends on."""
    value = env.store(env.lower(argument))
    if env.sizes.is_lenient:
        return value, [""]
    if drawn := [
        n for n in env.builder.program().ancestors([value.body.name]) if env.builder.tensors[n].role == Role.RANDOM
    ]:
        return value, drawn
    if env.mode.is_exact and symbols(value.body).isdisjoint(indices(env.examples)):
        return value, []
    text = argument.span.text
    raise two_readings(
        f"{text} depends on nothing random, so this could be its own value or its mean over the examples",
        span,
        f"{text} for the value",
        f"\\frac{{1}}{{I}} \\sum_i {text} for the mean",
    )


def _parts_of_draw(name: str, env: Env) -> list[str]:
    """A random name, and the temporaries of its declaration that draw for it."""
    temporaries = (e for e in env.builder.equations if e.tensor.startswith(f"{name}.") and KEY in symbols(e.body))
    return [name, *dict.fromkeys(equation.tensor for equation in temporaries)]


def _uniform(name: str, subscripts: tuple[Expr, ...]) -> Expr:
    """A number in (0, 1) that depends only on the key, the name and the position."""
    state = ops.MIX(KEY, zlib.crc32(name.encode()))
    for subscript in subscripts:
        state = ops.MIX(state, subscript)
    return ops.UNIFORM(state)


def standard_normal(name: str, subscripts: tuple[Expr, ...]) -> Expr:
    """By the transform of Box and Muller."""
    radius = ops.SQRT(-2 * ops.LOG(_uniform(name, subscripts)))
    return radius * ops.COS(2 * PI * _uniform(name + " angle", subscripts))


def draw(term: t.Term, name: str, shape: Value, domain: Domain, outer: tuple[Axis, ...], env: Env) -> Value:
    """One draw of the given shape. `outer` are the family and example axes, along which draws are independent."""
    family, parameters = family_of(term, env)
    subscripts = (
        *(a.index for a in outer if not a.is_example),
        *indices(shape.axes),
        *(a.index for a in outer if a.is_example),
    )
    if env.mode.is_exact:
        u = noise = shape.with_body(
            symbolic_requests.standard_source(family, name, (*outer, *shape.axes), term.span, env)
        )
    else:
        u, noise = shape.with_body(_uniform(name, subscripts)), shape.with_body(standard_normal(name, subscripts))
    match family, parameters:
        case Family.NORMAL, (mean, variance):
            assert isinstance(term, t.Call)
            variance = variance_of(term.arguments[1], variance, shape.rank, env)
            if variance.rank == 2 and shape.rank == 1:
                linear_algebra.require_square(env, variance, "a covariance")
                if (
                    env.mode is Mode.CLAIM
                ):  # a derivative moves one entry at a time, and so leaves the symmetric matrices
                    variance = variance.with_body((variance.body + variance.aligned(variance.axes[::-1])) / 2)
                noise = linear_algebra.multiply(env, linear_algebra.primitive(env, MatrixOp.ROOT, variance), noise)
            else:
                noise = linear_algebra.elementwise(env, "pair", lambda e, v: e * ops.SQRT(v), noise, variance)
            return linear_algebra.elementwise(env, "pair", lambda e, m: m + e, noise, mean)
        case Family.UNIFORM, (lo, hi) if not domain.is_integer:
            return linear_algebra.elementwise(env, "pair", lambda x, a, b: a + (b - a) * x, u, lo, hi)
        case Family.UNIFORM, (lo, hi) if domain.kind == SetKind.INTEGER and not (lo.axes or hi.axes or domain.members):
            return _over_set(u, replace(domain, lo=lo.body, hi=hi.body), term.span, env)
        case Family.UNIFORM, ():
            return _over_set(u, domain, term.span, env)
        case Family.BERNOULLI, (p,):
            return linear_algebra.elementwise(env, "pair", lambda x, q: select(ops.LT(x, q), 1), u, p)
        case Family.POISSON, (rate,):
            return linear_algebra.elementwise(env, "pair", lambda x, r: ops.POISSON(x, r), u, rate)
        case Family.CATEGORICAL, (weights,) if weights.rank == 1 and domain.lo is not None and domain.hi is not None:
            classes = weights.axes[0]
            if not env.agree(classes, Axis(classes.index, domain.lo, domain.hi), term.span):
                raise env.mismatch("there must be one probability for each class", weights)
            gumbel = -ops.LOG(-ops.LOG(_uniform(name, (classes.index, *subscripts))))
            scores = env.within(classes).store(shape.with_body(ops.LOG(weights.body) + gumbel))
            best = linear_algebra.position_of(Combine.MAX, scores, classes, TRUE, env)
            return best.with_body(best.body - classes.lo + domain.lo)
    raise error_at(Code.DISTRIBUTION, "this distribution does not fit the declared set", term.span)


def _over_set(u: Value, domain: Domain, span: Span, env: Env) -> Value:
    if domain.kind == SetKind.SIMPLEX:
        spacings = env.store(u.with_body(-ops.LOG(u.body)))
        return spacings.with_body(spacings.body / linear_algebra.total(env, spacings.fresh()))
    if domain.lo is None or domain.hi is None or domain.kind not in (SetKind.REAL, SetKind.INTEGER):
        raise error_at(Code.DISTRIBUTION, "there is no uniform distribution to draw from on this set", span)
    if domain.kind == SetKind.REAL:
        return u.with_body(domain.lo + (domain.hi - domain.lo) * u.body)
    count = Integer(len(domain.members)) if domain.members else domain.hi - domain.lo + 1
    position, member = ops.MINIMUM(count - 1, ops.FLOOR(count * u.body)), ZERO
    for k, value in enumerate(domain.members):
        member = select(ops.EQ(position, k), value, member)
    return u.with_body(member if domain.members else domain.lo + position)
