"""Eight float64 numbers as one value in a kernel, with arithmetic that takes a plain number on either side.

They serve loops that are too short for LLVM to vectorise.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from firesteel.core.lanes.instructions import call, loading, spread, storing

LANES = 8

_DOUBLES, _LONGS, _INTS = (ir.VectorType(of, LANES) for of in (ir.DoubleType(), *map(ir.IntType, (64, 32))))


class _Doubles(types.Type):
    pass


_doubles = _Doubles("Doubles")
register_model(_Doubles)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _define(function: Any, instruction: str) -> None:
    pairs = [(_doubles, _doubles), (_doubles, types.float64), (types.float64, _doubles)]

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        a, b = (spread(builder, each, _DOUBLES) for each in arguments)
        if instruction in "<>":
            return builder.select(builder.fcmp_ordered(instruction, a, b), a, b)
        return getattr(builder, instruction)(a, b, flags=["contract"])

    type_callable(function)(lambda context: lambda a, b: _doubles if (a, b) in pairs else None)
    for pair in pairs:
        lower_builtin(function, *pair)(emit)


def smaller(a: Any, b: Any) -> Any:
    """Lane by lane. Only kernels can call it, or `larger`."""


def larger(a: Any, b: Any) -> Any: ...


_OPERATORS = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul", operator.truediv: "fdiv"}
for _function, _instruction in {**_OPERATORS, smaller: "<", larger: ">"}.items():
    _define(_function, _instruction)


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    return _doubles(types.float64), lambda context, builder, _, arguments: spread(
        builder, arguments[0], _DOUBLES
    )


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """From a contiguous float64 array of any shape, as if it were flat."""
    return _doubles(array, types.intp), loading(array, _DOUBLES, 8)


@intrinsic
def store(_: Any, array: Any, at: Any, values: Any) -> Any:
    return types.void(array, types.intp, _doubles), storing(array, 8)


@intrinsic
def total(_: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        name, double = f"llvm.vector.reduce.fadd.v{LANES}f64", ir.DoubleType()
        return call(builder, name, double, double(-0.0), arguments[0], fastmath=["reassoc"])

    return types.float64(_doubles), emit


@intrinsic
def neighbour_sums(_: Any, first: Any, second: Any) -> Any:
    """The sums of the eight pairs among the sixteen lanes. Three rounds give the totals of eight values."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        even, odd = (builder.shuffle_vector(*arguments, _INTS([*range(at, 2 * LANES, 2)])) for at in (0, 1))
        return builder.fadd(even, odd)

    return _doubles(_doubles, _doubles), emit


@intrinsic
def power_of_two(_: Any, shifted: Any) -> Any:
    """`2 ** n`, given `n + 1023` in the lowest bits."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        bits = builder.shl(builder.bitcast(arguments[0], _LONGS), _LONGS([52] * LANES))
        return builder.bitcast(bits, _DOUBLES)

    return _doubles(_doubles), emit
