"""Sixteen float32 numbers as one value in a kernel. LLVM maps them to whatever registers the processor has.

This keeps the sums over a row as short as a word vector in registers.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from firesteel.core.lanes.instructions import call, loading, pick, spread, storing

LANES = 16

_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    return _lanes(array, types.intp), loading(array, _FLOATS, 4)


@intrinsic
def store(_: Any, array: Any, at: Any, values: Any) -> Any:
    return types.void(array, types.intp, _lanes), storing(array, 4)


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    return _lanes(types.float32), lambda context, builder, _, arguments: spread(
        builder, arguments[0], _FLOATS
    )


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`"""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, *arguments)

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The sum of each argument's lanes, in the first four lanes."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def halved(first: Any, second: Any, run: int) -> Any:
            """Adds each run of lanes to the next one."""
            low = pick(builder, first, second, lambda lane: lane + lane // run * run)
            high = pick(builder, first, second, lambda lane: lane + lane // run * run + run)
            return builder.fadd(low, high)

        eights = [halved(arguments[at], arguments[at + 1], 8) for at in (0, 2)]
        fours = halved(eights[0], eights[1], 4)
        twos = halved(fours, fours, 2)
        return halved(twos, twos, 1)

    return _lanes(_lanes, _lanes, _lanes, _lanes), emit
