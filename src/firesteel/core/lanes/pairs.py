"""Additions to neighbouring numbers in one instruction, which Numba does not find by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from firesteel.core.lanes.instructions import INT, address


def _add(builder: Any, address: Any, values: Any) -> None:
    builder.store(builder.fadd(builder.load(address, align=8), values), address, align=8)


@intrinsic
def add_two(_: Any, array: Any, place: Any, first: Any, second: Any) -> Any:
    """`array[place : place + 2] += first, second`"""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        values = ir.Constant(ir.VectorType(ir.DoubleType(), 2), ir.Undefined)
        for lane, value in enumerate(arguments[2:]):
            values = builder.insert_element(values, value, INT(lane))
        _add(builder, address(context, builder, array, arguments[0], arguments[1], values.type), values)

    return types.void(array, types.intp, types.float64, types.float64), emit


@intrinsic
def move_pairs(_: Any, array: Any, source: Any, target: Any, count: Any) -> Any:
    """Take `count` numbers, a multiple of 8, from one place and add them at another, which may be the same.

    Returns the sum of the even ones and of the odd ones.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cells, source, target, count = arguments
        zeros = ir.Constant(ir.VectorType(ir.DoubleType(), 8), None)
        total = cgutils.alloca_once_value(builder, zeros)
        with cgutils.for_range_slice(builder, count.type(0), count, count.type(8)) as (offset, _):
            origin, goal = (
                address(context, builder, array, cells, builder.add(at, offset), zeros.type)
                for at in (source, target)
            )
            values = builder.load(origin, align=8)
            builder.store(zeros, origin, align=8)
            _add(builder, goal, values)
            _add(builder, total, values)
        sums = builder.load(total)
        for half in (4, 2):
            low, high = (ir.VectorType(INT, half)([*range(at, at + half)]) for at in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, each) for each in (low, high)))
        pair = [builder.extract_element(sums, INT(lane)) for lane in range(2)]
        return context.make_tuple(builder, signature.return_type, pair)

    return types.UniTuple(types.float64, 2)(array, types.intp, types.intp, types.intp), emit
