"""Evaluation bars, as requests that expand/substitution.py answers, and the tensor with one part overwritten."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr

from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.lower import extents, linear_algebra, parameter_groups
from eqc.compiler.elaborate.names.scopes import EntityKind
from eqc.compiler.elaborate.resolve import ambiguous_notation
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.expand.substitution import partly_kept
from eqc.compiler.ir import ops
from eqc.compiler.ir.expr import ONE, TRUE, Read, is_op, symbols
from eqc.compiler.ir.kinds import SetKind
from eqc.compiler.ir.ops import all_of, between, select
from eqc.compiler.ir.program import Domain, Equation, indices
from eqc.compiler.ir.traversal import substitute
from eqc.grammar import syntax as s
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import Edit, error_at, two_readings


def evaluation_bar(term: t.Replaced, env: Env) -> Value:
    targets = [variable(name, env) for name in term.names]
    names = [member for x in targets for member in env.builder.groups.get(x.body.name, [x.body.name])]
    if len(set(names)) < len(names):
        raise error_at(
            Code.SUBSTITUTION,
            "an evaluation bar replaces each name once",
            term.span,
            "nest two bars to replace two elements",
        )
    replacements, keeps_integers = [], True
    for target, source in zip(targets, term.values, strict=True):
        rest = ops.KEPT() if _rest_follows(target, names, env) else None
        new, tensor = env.lower(source), env.builder.tensors[target.body.name]
        if tensor.is_input and tensor.domain.is_integer and new.body.is_Number and not new.body.is_Integer:
            raise error_at(Code.WRONG_KIND, f"{target.text} takes only whole values", source.span)
        keeps_integers &= not tensor.domain.is_integer or env.as_index(new.body) is not None
        whole = overwritten(target, new, env, rest=rest)
        env.builder.recomputed |= {target.body.name} if whole.body.has(ops.KEPT()) else set()
        for member, part in parameter_groups.shared_out(target.body.name, whole, env).items():
            replacements += pair(member, part, env)
    value = env.store(env.lower(term.body))
    for target, name, source, node in zip(targets, term.names, term.values, term.node, strict=True):
        _check_one_example(target, name, source, node, value, env)
        refuse_if_recomputed(target, value, env)
    result = env.store(value.with_body(ops.REPLACED(value.body, *replacements)))
    if keeps_integers and env.as_index(value.body) is not None:
        stored = env.builder.tensors[result.body.name]
        env.builder.tensors[stored.name] = replace(stored, domain=Domain(SetKind.INTEGER))
        return replace(result, origin=value.origin)
    return result


def _rest_follows(target: Value, replaced: Sequence[str], env: Env) -> bool:
    """Might the elements that are not replaced depend on some that are, as h_1 does on h_0?"""
    tensor = env.builder.tensors[target.body.name]
    if tensor.is_input or tensor.name in env.builder.groups or env.sizes.is_lenient:
        return False
    program = env.builder.program()
    return not set(replaced).isdisjoint(program.ancestors(program.sources(tensor.name)))


def refuse_if_recomputed(varied: Value, value: Value, env: Env) -> None:
    """A bar that computes a tensor again has a copy of it, which no change to the original reaches."""
    if getattr(varied.body, "name", "") not in env.builder.recomputed or env.sizes.is_lenient:
        return
    program = env.builder.program()
    for equation in (e for name in program.ancestors([value.body.name]) for e in program.definitions[name]):
        if is_op(equation.body, ops.REPLACED) and varied.body.name in partly_kept(program, equation):
            message = f"{varied.text} cannot be varied here, because a bar inside already replaces a part of it"
            raise error_at(
                Code.SUBSTITUTION,
                message,
                varied.span or env.span,
                "give that part a name of its own, and replace the name",
            )


def _check_one_example(target: Value, name: t.Term, source: t.Term, node: s.Node, value: Value, env: Env) -> None:
    """A bar replaces a name in every example, which is right for `x_i` only if example i alone is at hand."""
    examples = env.examples
    letters = set(target.body.args[: env.builder.tensors[target.body.name].examples])
    free = set(indices(examples)) & symbols(value.body)
    in_name, in_source = (
        letters & {examples[e.name.stem.primes].index for e in t.entities(side) if e.kind == EntityKind.EXAMPLE}
        for side in (name, source)
    )
    if (in_name and free != letters) or (in_source and not free <= letters):
        raise two_readings(
            f"{target.text} could be replaced in one example or in all of them",
            name.span,
            "the bar on a term of that example alone, for one",
            "both names without the example index, for all",
        )
    if in_name and _mixes_examples(target, value, env):
        everywhere = ambiguous_notation.without_indices(
            node, {e.name.stem for e in t.entities(name) if e.kind == EntityKind.EXAMPLE}
        )
        raise two_readings(
            f"this value depends on the other examples too, so {target.text} could be replaced in one or in all",
            name.span,
            "the formula itself, with the new value in that place, for one",
            f"{everywhere} = … for all",
            edits=[Edit(node.span, everywhere)],
        )


def _mixes_examples(target: Value, value: Value, env: Env) -> bool:
    """Does `value` depend on `target` through an operator over the examples?"""
    if env.sizes.is_lenient:
        return False
    program = env.builder.program()
    way = set(program.descendants([target.body.name])) & set(program.ancestors([value.body.name]))
    return any(
        loop.is_example and read.name in way and loop.index in read.args
        for name in way - {target.body.name}
        for equation in program.definitions[name]
        for loop in equation.bound
        for read in equation.reads
    )


def overwritten(
    target: Value, new: Value, env: Env, guard: Expr = TRUE, free: tuple[Expr, ...] = (), rest: Expr | None = None
) -> Value:
    """The whole of the tensor that `target` is part of, with `new` in that part, and its own value or `rest` elsewhere.

    The indices in `free` run over the part, as those of its own axes do.
    """
    if new.axes and not new.loose and not target.axes:
        raise env.mismatch(f"{target.text} is a scalar, and cannot be given {env.describe(new)}", target, new)
    linear_algebra.common_shape(env, [target, new], "assign between")
    tensor = env.builder.tensors[target.body.name]
    whole = Value(tensor.read(), tensor.axes[tensor.examples :]).fresh()
    whole = whole.substitute(dict(zip(indices(tensor.axes), target.body.args[: tensor.examples], strict=False)))
    ranges = {axis.index: axis for axis in (*(loop for loop in env.loops if loop.index in free), *target.axes)}
    solved, conditions = dict[Expr, Expr](), list[Expr]()
    for axis, subscript in zip(whole.axes, target.body.args[tensor.examples :], strict=True):
        own = [index for index in ranges if index in symbols(subscript) and index not in solved]
        if len(own) == 1 and own[0] not in symbols(subscript - own[0]):
            solved[own[0]] = axis.index - substitute(subscript - own[0], solved)
            limits = ranges[own[0]].map(env.sizes.resolve)
            full = subscript == own[0] and env.sizes.same(limits.size, env.sizes.resolve(axis.size))
            conditions += [] if full else [between(limits.lo, own[0], limits.hi)]
        elif own:
            raise error_at(
                Code.ASSIGNMENT, "an index on the left of an assignment may only be shifted", target.span or env.span
            )
        else:
            conditions.append(ops.EQ(axis.index, subscript))
    inside = all_of([*conditions, guard])
    body = select(inside, new.aligned(target.axes), whole.body if rest is None else rest)
    if not env.mode.is_exact:
        body = extents.if_in_range(body, target.body, ranges.values(), env, guard)
    chosen = Value(body).substitute(solved)
    axes = tuple(axis.map(lambda limit: Value(limit).substitute(solved).body) for axis in whole.axes)
    return Value(chosen.body, axes)


def pair(name: str, new: Value, env: Env) -> list[Expr]:
    """For a `replaced` request: the tensor, and its replacement with the indices of the loops that it varies with."""
    examples = env.examples[: env.builder.tensors[name].examples]
    enclosing = env.enclosing([new.body, *indices(examples)])
    tensor = env.builder.declare(env.stem, (*enclosing, *new.axes), env.span)
    env.emit(Equation(tensor.name, indices(tensor.axes), tensor.axes, new.body))
    own = [ONE] * len(examples)  # it stands in for every example, so the result varies with none of them
    return [Read(name), Read(tensor.name, *own, *indices(enclosing)[len(own) :])]


def variable(term: t.Term, env: Env) -> Value:
    value = env.lower(term)
    if not isinstance(value.body, Read) or env.builder.tensors.get(value.body.name, None) is None:
        if env.sizes.is_lenient and isinstance(value.body, Read):
            return value
        raise error_at(
            Code.DERIVATIVE,
            f"{term.span.text} cannot be varied",
            term.span,
            "it must be an input, a parameter or a defined name",
        )
    return value
