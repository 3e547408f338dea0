"""Sixteen float32 numbers as one value in a kernel. LLVM maps them to whatever registers the processor has.

This keeps the sums over a row as short as a word vector in registers. It imports Numba, so import it late.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16

_FLOATS, _INT = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)


class _Lanes(types.Type):
    pass


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_lanes = _Lanes("Lanes")


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), _FLOATS.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _pick(builder: Any, first: Any, second: Any, place: Callable[[int], int]) -> Any:
    places = ir.Constant(ir.VectorType(_INT, LANES), [place(lane) for lane in range(LANES)])
    return builder.shuffle_vector(first, second, places)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring these lanes into the cache."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))

    return types.void(array, types.intp), emit


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), arguments[0], _INT(0))
        return _pick(builder, first, first, lambda lane: 0)

    return _lanes(types.float32), emit


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`"""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, *arguments)

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The sum of each argument's lanes, in the first four lanes."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def halved(first: Any, second: Any, run: int) -> Any:
            """Adds each run of lanes to the next one."""
            low = _pick(builder, first, second, lambda lane: lane + lane // run * run)
            high = _pick(builder, first, second, lambda lane: lane + lane // run * run + run)
            return builder.fadd(low, high)

        eights = [halved(arguments[at], arguments[at + 1], 8) for at in (0, 2)]
        fours = halved(eights[0], eights[1], 4)
        twos = halved(fours, fours, 2)
        return halved(twos, twos, 1)

    return _lanes(_lanes, _lanes, _lanes, _lanes), emit
