"""The point at which a claim takes the functions that it writes without arguments."""

from __future__ import annotations

from collections.abc import Sequence

from eqc.compiler.elaborate.constructs import differentials
from eqc.compiler.elaborate.core.env import Env
from eqc.compiler.elaborate.core.value import Value
from eqc.compiler.elaborate.names.scopes import Entity, EntityKind
from eqc.compiler.elaborate.resolve import ast as t
from eqc.compiler.ir.kinds import Role
from eqc.compiler.ir.program import Axis, Tensor
from eqc.grammar.codes import Code
from eqc.grammar.diagnostics import SpecError, error_at


def with_point(terms: Sequence[t.Term], point: Entity, is_assumed: bool, env: Env) -> Env:
    """It is the one name that the claim differentiates by, or else any point at all."""
    calls = [term for term in t.walk(terms) if isinstance(term, t.Call)]
    own = {term.variable for term in t.walk(terms) if isinstance(term, t.Let)}
    bare = [call for call in calls if call.is_bare and own.isdisjoint(t.entities(call.arguments))]
    for call in bare:
        written = (other for other in calls if other.function is call.function and not other.is_bare)
        elsewhere = (other for other in written if t.entities(other.arguments) != t.entities(call.arguments))
        if is_assumed or any(elsewhere):
            raise _needs_argument(call)
    if not (at_point := [call for call in bare if point in t.entities(call.arguments)]):
        return env
    uses = [t.name_in(term.by) for term in t.walk(terms) if isinstance(term, t.Derivative)]
    uses += [*differentials.written_in(terms), *(t.name_in(argument) for call in bare for argument in call.arguments)]
    names = {use.entity: use for use in uses if use and use.entity is not point and use.entity not in own}
    if len(names) > 1:
        raise _needs_argument(at_point[0])
    if names:
        ((entity, use),) = names.items()
        return env.bind({point: env.lower(t.Use(use.span, entity))})
    return env.bind({point: _anywhere(at_point[0], env)})


def _anywhere(call: t.Call, env: Env) -> Value:
    name, axes = f"argument({call.function.name.unicode(call.function.greek)})", _argument_axes(call, env)
    tensor = env.builder.tensors.setdefault(name, Tensor(name, axes, Role.GIVEN, env.span))
    return Value(tensor.read(), tensor.axes).fresh()


def _argument_axes(call: t.Call, env: Env) -> tuple[Axis, ...]:
    function = call.function
    if function.kind == EntityKind.UNSPECIFIED and function.key in env.theory.functions:
        first, *others = env.theory.functions[function.key].arguments
        if not others:
            return first
    if function.kind == EntityKind.BUILTIN or (
        function.kind == EntityKind.FUNCTION and env.globals.pieces(function)[0].maps_over_elements
    ):
        return ()
    raise _needs_argument(call)


def _needs_argument(call: t.Call) -> SpecError:
    name = call.span.text
    return error_at(Code.WRONG_KIND, f"nothing says at which argument {name} is taken", call.span, f"write {name}[…]")
