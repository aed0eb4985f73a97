"""A Numba type for one SIMD register, with its arithmetic and its loads and stores.

Each operation is one LLVM instruction, so it works on any CPU. A scalar that meets a vector is spread over its lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from ..abi import real
from ..config import LANES
from ..jit import CPU_OPTIONS

inlined = numba.njit(inline="always", **CPU_OPTIONS)
"""For what has few callers. LLVM optimises a `helper` by itself, and then again in each function that reaches it."""
REAL, INTEGER, BOOLEAN = numba.from_dtype(real(0).dtype), types.int64, types.boolean
I32 = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element} x {LANES} in {__name__})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), LANES))


def _common(*kinds: Any) -> Any:
    """The type that these operands are brought to."""
    elements = [kind.element if isinstance(kind, Vector) else kind for kind in kinds]
    discrete = INTEGER if any(isinstance(element, types.Integer) for element in elements) else BOOLEAN
    element = REAL if any(isinstance(element, types.Float) for element in elements) else discrete
    return Vector(element) if any(isinstance(kind, Vector) for kind in kinds) else element


def _like(kind: Any, element: Any) -> Any:
    return Vector(element) if isinstance(kind, Vector) else element


def splat(builder: Any, value: Any) -> Any:
    vector = builder.insert_element(ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined), value, I32(0))
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(I32, LANES), [0] * LANES))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if isinstance(kind, Vector):
        return value if kind == wanted else builder.sitofp(value, context.get_value_type(wanted))
    if isinstance(wanted, Vector):
        return splat(builder, context.cast(builder, value, kind, wanted.element))
    return context.cast(builder, value, kind, wanted)


def llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call an LLVM intrinsic. `{}` in its name stands for the type of its first argument."""
    kind = args[0].type if args else result
    element = kind.element if isinstance(kind, ir.VectorType) else kind
    suffix = f"v{kind.count}" if isinstance(kind, ir.VectorType) else ""
    suffix += {"float": "f32", "double": "f64"}.get(str(element), str(element))
    signature = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name.format(suffix)), args)


def _floor_divide(builder: Any, a: Any, b: Any) -> Any:
    zero, one = (splat(builder, ir.IntType(64)(k)) for k in (0, 1))
    b = builder.select(builder.icmp_signed("==", b, zero), one, b)  # an idle lane must not trap
    rest = builder.srem(a, b)
    short = builder.and_(builder.icmp_signed("!=", rest, zero), builder.icmp_signed("<", builder.xor(rest, b), zero))
    return builder.sub(builder.sdiv(a, b), builder.zext(short, a.type))


def _compare(sign: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    floating = "fcmp_unordered" if sign == "!=" else "fcmp_ordered"
    return lambda b, x, y: getattr(b, floating)(sign, x, y), lambda b, x, y: b.icmp_signed(sign, x, y)


_COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
    operator.eq: "==",
    operator.ne: "!=",
}
_OPERATORS: dict[Any, tuple[Any, Any]] = {  # on real lanes, and on the others
    operator.add: (lambda b, x, y: b.fadd(x, y, flags=["contract"]), ir.IRBuilder.add),
    operator.sub: (lambda b, x, y: b.fsub(x, y, flags=["contract"]), ir.IRBuilder.sub),
    operator.mul: (lambda b, x, y: b.fmul(x, y, flags=["contract"]), ir.IRBuilder.mul),
    operator.truediv: (ir.IRBuilder.fdiv, None),
    operator.floordiv: (None, _floor_divide),
    operator.mod: (None, lambda b, x, y: b.sub(x, b.mul(y, _floor_divide(b, x, y)))),
    operator.and_: (None, ir.IRBuilder.and_),
    operator.or_: (None, ir.IRBuilder.or_),
    operator.xor: (None, ir.IRBuilder.xor),
    **{function: _compare(sign) for function, sign in _COMPARISONS.items()},
}


def _define_operator(function: Any) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        """Naming the target puts this first. It repeats Numba's answer for like scalars, to spare its slow search."""

        key, metadata = function, {"target": "cpu"}

        def generic(self, args: Any, _: Any) -> Any:
            is_plain = args in ((REAL, REAL), (INTEGER, INTEGER)) and _OPERATORS[function][args[0] != REAL]
            if not (is_plain or Vector in map(type, args)):
                return None
            return (_like(_common(*args), BOOLEAN) if function in _COMPARISONS else _common(*args))(*args)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = _common(*signature.args)
        operands = (_convert(context, builder, x, own, kind) for x, own in zip(args, signature.args, strict=True))
        return _OPERATORS[function][kind.element != REAL](builder, *operands)

    infer_global(function)(Typing)
    for scalar in (Vector, types.Number, types.Boolean):
        lower_builtin(function, Vector, scalar)(lower)
        if scalar is not Vector:
            lower_builtin(function, scalar, Vector)(lower)


for _function in _OPERATORS:
    _define_operator(_function)
type_callable(operator.neg)(lambda context: lambda a: a if isinstance(a, Vector) else None)
lower_builtin(operator.neg, Vector)(
    lambda _, b, sig, x: b.fneg(x[0]) if sig.args[0].element == REAL else b.sub(x[0].type(None), x[0])
)


def operation(types_of: Callable[..., tuple[Any, ...]]) -> Callable[[Callable[..., Any]], Any]:
    """An intrinsic. `types_of` gives the result's type, then the type that each argument is converted to."""

    def define(emit: Callable[..., Any]) -> Any:
        def typer(_: Any, *kinds: Any) -> Any:
            result, *wanted = types_of(*kinds)

            def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
                triples = zip(args, signature.args, wanted, strict=True)
                value = emit(builder, *(_convert(context, builder, *triple) for triple in triples))
                return context.get_dummy_value() if result is types.none else value

            return result(*kinds), lower

        shapes = (
            lambda _, a: typer(_, a),
            lambda _, a, b: typer(_, a, b),
            lambda _, a, b, c: typer(_, a, b, c),
            lambda _, a, b, c, d: typer(_, a, b, c, d),
        )
        chosen = shapes[emit.__code__.co_argcount - 2]
        chosen.__name__ = chosen.__qualname__ = emit.__name__
        return intrinsic(chosen)

    return define


def _real(x: Any) -> tuple[Any, ...]:
    return _like(x, REAL), _like(x, REAL)


def _alike(*kinds: Any) -> tuple[Any, ...]:
    return (_common(*kinds),) * (len(kinds) + 1)


def _is_real(value: Any) -> bool:
    return not isinstance(getattr(value.type, "element", value.type), ir.IntType)


def _select_types(condition: Any, a: Any, b: Any) -> tuple[Any, ...]:
    kind = _common(a, b) if not isinstance(condition, Vector) else _common(Vector(BOOLEAN), a, b)
    return kind, _like(condition, BOOLEAN), kind, kind


@operation(_select_types)
def select(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    return builder.select(condition, a, b)


@operation(lambda x: (_like(x, BOOLEAN),) * 2)
def negate(builder: Any, condition: Any) -> Any:
    return builder.select(condition, condition.type(None), builder.icmp_signed("==", condition, condition))


def _extreme(builder: Any, sign: str, a: Any, b: Any) -> Any:
    """NaN if either is."""
    if not _is_real(a):
        return builder.select(builder.icmp_signed(sign, a, b), a, b)
    return builder.select(builder.fcmp_unordered("!=", a, a), a, builder.select(builder.fcmp_ordered(sign, a, b), a, b))


@operation(_alike)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _extreme(builder, ">", a, b)


@operation(_alike)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return _extreme(builder, "<", a, b)


@operation(_real)
def number(builder: Any, x: Any) -> Any:
    return x


@operation(lambda x: (_like(x, INTEGER), _like(x, REAL)))
def trunc(builder: Any, x: Any) -> Any:
    """As an integer. NaN, and anything far past the integers that the precision holds, is out of any range."""
    is_vector = isinstance(x.type, ir.VectorType)
    most, kind = (2.0**31 - 128, I32) if real(0).itemsize == 4 else (2.0**53, ir.IntType(64))
    limit = splat(builder, x.type.element(most)) if is_vector else x.type(most)
    near = builder.fcmp_ordered("<", llvm(builder, "llvm.fabs.{}", x.type, x), limit)
    narrow, wide = (ir.VectorType(k, LANES) if is_vector else k for k in (kind, ir.IntType(64)))
    return builder.sext(builder.fptosi(builder.select(near, x, limit), narrow), wide)


@operation(_real)
def sqrt(builder: Any, x: Any) -> Any:
    return llvm(builder, "llvm.sqrt.{}", x.type, x)


@operation(_real)
def floor(builder: Any, x: Any) -> Any:
    return llvm(builder, "llvm.floor.{}", x.type, x)


@operation(_alike)
def absolute(builder: Any, x: Any) -> Any:
    return (
        llvm(builder, "llvm.fabs.{}", x.type, x)
        if _is_real(x)
        else _extreme(builder, ">", x, builder.sub(x.type(None), x))
    )


@operation(lambda x, bits: (_like(x, INTEGER),) * 3)
def shift_right(builder: Any, x: Any, bits: Any) -> Any:
    return builder.lshr(x, bits)


@operation(lambda x: (Vector(REAL),) * 2)
def spread(builder: Any, x: Any) -> Any:
    return x


@operation(lambda start: (Vector(INTEGER),) * 2)
def lanes_from(builder: Any, start: Any) -> Any:
    return builder.add(start, ir.Constant(start.type, list(range(LANES))))


def lanes_below(builder: Any, count: Any) -> Any:
    count = builder.trunc(_extreme(builder, "<", count, count.type(LANES)), I32)
    return builder.icmp_signed("<", ir.Constant(ir.VectorType(I32, LANES), list(range(LANES))), splat(builder, count))


@operation(lambda count: (Vector(BOOLEAN), INTEGER))
def first_lanes(builder: Any, count: Any) -> Any:
    return lanes_below(builder, count)


@operation(lambda x, lane: (x.element if isinstance(x, Vector) else types.unliteral(x), x, INTEGER))
def pick(builder: Any, x: Any, lane: Any) -> Any:
    return builder.extract_element(x, lane) if isinstance(x.type, ir.VectorType) else x


@operation(lambda x, lane, value: (x, x, INTEGER, x.element))
def put(builder: Any, x: Any, lane: Any, value: Any) -> Any:
    return builder.insert_element(x, value, lane)


def fold(builder: Any, x: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the lanes, in halves."""
    while x.type.count > 1:
        half = x.type.count // 2
        masks = (ir.Constant(ir.VectorType(I32, half), list(range(k, k + half))) for k in (0, half))
        x = combine(*(builder.shuffle_vector(x, x, mask) for mask in masks))
    return builder.extract_element(x, I32(0))


def _across(name: str, combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        return fold(builder, x, lambda a, b: combine(builder, a, b))

    emit.__name__ = name
    return operation(lambda x: (REAL, Vector(REAL)))(emit)


lanes_sum, lanes_prod = _across("lanes_sum", ir.IRBuilder.fadd), _across("lanes_prod", ir.IRBuilder.fmul)
lanes_max = _across("lanes_max", lambda builder, a, b: _extreme(builder, ">", a, b))
lanes_min = _across("lanes_min", lambda builder, a, b: _extreme(builder, "<", a, b))


def vector_at(builder: Any, buffer: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(buffer, [offset]), ir.VectorType(_ELEMENT, LANES).as_pointer())


def load_at(builder: Any, buffer: Any, offset: Any) -> Any:
    return builder.load(vector_at(builder, buffer, offset), align=4, typ=ir.VectorType(_ELEMENT, LANES))


_ELEMENT = ir.FloatType() if REAL.bitwidth == 32 else ir.DoubleType()
REALS = ir.VectorType(_ELEMENT, LANES)


@operation(lambda buffer, offset: (buffer, buffer, INTEGER))
def at(builder: Any, buffer: Any, offset: Any) -> Any:
    return builder.gep(buffer, [offset])


@operation(lambda buffer, offset: (Vector(REAL), buffer, INTEGER))
def load(builder: Any, buffer: Any, offset: Any) -> Any:
    return load_at(builder, buffer, offset)


@operation(lambda buffer, offsets: (Vector(REAL), buffer, Vector(INTEGER)))
def gather(builder: Any, buffer: Any, offsets: Any) -> Any:
    x = ir.Constant(REALS, ir.Undefined)
    for lane in map(I32, range(LANES)):
        x = builder.insert_element(x, builder.load(builder.gep(buffer, [builder.extract_element(offsets, lane)])), lane)
    return x


@operation(lambda buffer, offset, x: (types.none, buffer, INTEGER, Vector(REAL)))
def store(builder: Any, buffer: Any, offset: Any, x: Any) -> None:
    builder.store(x, vector_at(builder, buffer, offset), align=4)


@operation(lambda buffer, offset, x, count: (types.none, buffer, INTEGER, Vector(REAL), INTEGER))
def store_first(builder: Any, buffer: Any, offset: Any, x: Any, count: Any) -> None:
    """Store the first `count` lanes. The memory after them may be another worker's."""
    with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES))) as (all_lanes, some):
        with all_lanes:
            builder.store(x, vector_at(builder, buffer, offset), align=4)
        with some:
            masked_store(builder, x, builder.gep(buffer, [offset]), lanes_below(builder, count))


def masked_load(builder: Any, pointer: Any, mask: Any) -> Any:
    name = f"llvm.masked.load.v{LANES}f{REAL.bitwidth}.p0"
    return llvm(builder, name, REALS, pointer, I32(4), mask, REALS(None))


def masked_store(builder: Any, x: Any, pointer: Any, mask: Any) -> None:
    llvm(builder, "llvm.masked.store.{}.p0", ir.VoidType(), x, pointer, I32(4), mask)


@operation(lambda buffer, table: (Vector(REAL), buffer, table))
def gather_at(builder: Any, buffer: Any, table: Any) -> Any:
    """The elements at the first LANES offsets in a table."""
    places = (builder.gep(buffer, [builder.load(builder.gep(table, [I32(lane)]))]) for lane in range(LANES))
    x = ir.Constant(REALS, ir.Undefined)
    for lane, place in enumerate(places):
        x = builder.insert_element(x, builder.load(place), I32(lane))
    return x


def prefetch_at(builder: Any, pointer: Any, for_writing: bool = False, level: int = 2) -> None:
    """Ask for a line in the cache of this level. No address is an error."""
    address = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(int(for_writing)), I32(4 - level), I32(1))


@operation(lambda buffer, offset: (types.none, buffer, INTEGER))
def prefetch(builder: Any, buffer: Any, offset: Any) -> None:
    prefetch_at(builder, builder.gep(buffer, [offset]))


@operation(lambda x: (BOOLEAN, _like(x, REAL)))
def all_finite(builder: Any, x: Any) -> Any:
    is_broken = builder.fcmp_unordered("!=", builder.fsub(x, x), x.type(None))
    bits = builder.bitcast(is_broken, ir.IntType(LANES)) if isinstance(x.type, ir.VectorType) else is_broken
    return builder.icmp_unsigned("==", bits, bits.type(0))
