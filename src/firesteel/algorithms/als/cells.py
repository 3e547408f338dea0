"""A cell holds one number from each of LANES separate problems, and kernels compute with it as with a number.

An array of cells is a flat array of float32 or float64. LANES follows the processor, so such an array must
never leave its process. This imports Numba, so import it late.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from firesteel.core.arrays import Array
from firesteel.core.lanes.instructions import INT, address, call, pick, spread
from firesteel.core.room import empty

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4  # one register of float32

_START = INT(0)


def aligned(count: int, dtype: Any) -> Array:
    """Room for so many numbers, which starts on a cache line."""
    room = empty(count + 16, dtype=dtype)
    return room[-room.ctypes.data % 64 // np.dtype(dtype).itemsize :][:count]


class _Cell(types.Type):
    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(f"Cell({number})")


@register_model(_Cell)
class _CellModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.number).get_value_type(), LANES))


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, _Cell) and a == b else None)
    lower_builtin(operation, _Cell, _Cell)(
        lambda _, builder, __, pair: getattr(builder, instruction)(*pair, flags=["contract"])
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, skipped: Any = _START) -> Any:
    """Of cell `at`, counted from `skipped` numbers after the array's start."""
    cell = context.get_value_type(_Cell(kind.dtype))
    return builder.gep(address(context, builder, kind, array, skipped, cell), [at])


@intrinsic
def get(_: Any, cells: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, cells, *arguments), align=4)

    return _Cell(cells.dtype)(cells, types.intp), emit


@intrinsic
def put(_: Any, cells: Any, at: Any, cell: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, cells, *arguments[:2]), align=4)

    return types.void(cells, types.intp, _Cell(cells.dtype)), emit


@intrinsic
def every(_: Any, like: Any, value: Any) -> Any:
    """The value in every lane, with the precision of an array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return spread(builder, arguments[1], context.get_value_type(signature.return_type))

    return _Cell(like.dtype)(like, like.dtype), emit


@intrinsic
def if_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return a(a, a, a, a), emit


@intrinsic
def not_below(_: Any, a: Any, b: Any) -> Any:
    """A bit for each lane where `a < b` is false, as it is for NaN."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.zext(
            builder.bitcast(builder.fcmp_unordered(">=", *arguments), ir.IntType(LANES)), ir.IntType(64)
        )

    return types.int64(a, a), emit


@intrinsic
def root(_: Any, cell: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return call(builder, f"llvm.sqrt.v{LANES}f{cell.number.bitwidth}", arguments[0].type, *arguments)

    return cell(cell), emit


@intrinsic
def pooled(_: Any, cell: Any) -> Any:
    """The sum of the lanes, in every lane."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        (total,) = arguments
        for power in range(LANES.bit_length() - 1):
            total = builder.fadd(total, pick(builder, total, total, (1 << power).__xor__))
        return total

    return cell(cell), emit


@intrinsic
def gather(_: Any, table: Any, starts: Any, part: Any, scale: Any, cells: Any, at: Any) -> Any:
    """Fill LANES cells from `at` on. Each lane gets that part of the table's row at its start, scaled."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        source, offsets, part, scale, target, at = arguments
        offsets = context.make_array(starts)(context, builder, offsets).data
        skipped = (builder.load(builder.gep(offsets, [INT(lane)])) for lane in range(LANES))
        rows = [builder.load(_address(context, builder, table, source, part, s), align=4) for s in skipped]
        for _ in range(LANES.bit_length() - 1):  # Riffling the rows so often transposes them.
            rows = [
                pick(builder, a, b, lambda lane, half=half: half + lane // 2 + lane % 2 * LANES)  # type: ignore[misc]
                for a, b in zip(rows, rows[LANES // 2 :])
                for half in (0, LANES // 2)
            ]
        first = _address(context, builder, cells, target, at)
        for index, row in enumerate(rows):
            builder.store(builder.fmul(row, scale), builder.gep(first, [INT(index)]), align=4)

    return types.void(table, starts, types.intp, _Cell(table.dtype), cells, types.intp), emit


TILE = 4


@intrinsic
def add_tile(_: Any, system: Any, corner: Any, line: Any, sign: Any, cells: Any, layout: Any) -> Any:
    """Add or subtract the inner products of TILE vectors with TILE others, summed in registers.

    `layout` holds the first cell of each set, the distance between vectors and along one, and their length.
    """

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        target, corner, line, sign, source, layout = arguments
        first, second, across, along, length = cgutils.unpack_tuple(builder, layout)
        zero = context.get_value_type(_Cell(cells.dtype))(None)
        sums = {(i, j): cgutils.alloca_once_value(builder, zero) for i in range(TILE) for j in range(TILE)}

        def step(start: Any, stride: Any, count: Any) -> Any:
            return builder.add(
                start, builder.mul(stride, stride.type(count) if type(count) is int else count)
            )

        def read(start: Any) -> list[Any]:
            places = (step(start, across, index) for index in range(TILE))
            return [builder.load(_address(context, builder, cells, source, at), align=4) for at in places]

        def add(total: Any, a: Any, b: Any) -> None:
            product = builder.fmul(a, b, flags=["contract"])
            builder.store(builder.fadd(builder.load(total, align=4), product, flags=["contract"]), total, 4)

        with cgutils.for_range(builder, length) as loop:
            left, right = (read(step(start, along, loop.index)) for start in (first, second))
            for (i, j), total in sums.items():
                add(total, left[i], right[j])
        for (i, j), total in sums.items():
            at = builder.add(step(corner, line, i), line.type(j))
            add(_address(context, builder, system, target, at), sign, builder.load(total))

    whole = types.UniTuple(types.intp, 5)
    return types.void(system, types.intp, types.intp, _Cell(cells.dtype), cells, whole), emit
