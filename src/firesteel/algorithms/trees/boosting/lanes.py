"""Additions to neighbouring numbers in one instruction, which Numba does not find by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _address(context: Any, builder: Any, kind: Any, array: Any, place: Any, count: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [place]), ir.VectorType(ir.DoubleType(), count).as_pointer())


def _add(builder: Any, address: Any, values: Any) -> None:
    builder.store(builder.fadd(builder.load(address, align=8), values), address, align=8)


@intrinsic
def add_two(_: Any, array: Any, place: Any, first: Any, second: Any) -> Any:
    """`array[place : place + 2] += first, second`"""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        values = ir.Constant(ir.VectorType(ir.DoubleType(), 2), ir.Undefined)
        for lane, value in enumerate(arguments[2:]):
            values = builder.insert_element(values, value, ir.IntType(32)(lane))
        _add(builder, _address(context, builder, array, *arguments[:2], 2), values)

    return types.void(array, types.intp, types.float64, types.float64), emit


@intrinsic
def move_eight(_: Any, array: Any, source: Any, first: Any, second: Any) -> Any:
    """Add `array[source : source + 8]` to the eight numbers at each of two other places, and zero it."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        origin, *targets = (_address(context, builder, array, arguments[0], at, 8) for at in arguments[1:])
        values = builder.load(origin, align=8)
        builder.store(ir.Constant(values.type, None), origin, align=8)
        for target in targets:
            _add(builder, target, values)

    return types.void(array, types.intp, types.intp, types.intp), emit
