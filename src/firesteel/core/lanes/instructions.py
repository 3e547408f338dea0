"""What lanes of every kind are built from."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

INT = ir.IntType(32)


def address(context: Any, builder: Any, kind: Any, array: Any, at: Any, of: Any) -> Any:
    """Of the number `at` in a contiguous array of any shape, as a pointer to the type `of`."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), of.as_pointer())


def loading(kind: Any, of: Any, align: int) -> Callable[..., Any]:
    """What emits `load(array, at)`, for an array of that kind and lanes of the type `of`."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(address(context, builder, kind, arguments[0], arguments[1], of), align=align)

    return emit


def storing(kind: Any, align: int) -> Callable[..., None]:
    """What emits `store(array, at, values)`."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        array, at, values = arguments
        builder.store(values, address(context, builder, kind, array, at, values.type), align=align)

    return emit


def call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def pick(builder: Any, first: Any, second: Any, place: Callable[[int], int]) -> Any:
    """Each lane gets the number at its place among both arguments' lanes."""
    count = first.type.count
    return builder.shuffle_vector(first, second, ir.VectorType(INT, count)(list(map(place, range(count)))))


def spread(builder: Any, value: Any, kind: Any) -> Any:
    """The number in every lane. Lanes stay as they are."""
    if value.type == kind:
        return value
    first = builder.insert_element(kind(ir.Undefined), value, INT(0))
    return pick(builder, first, first, lambda lane: 0)


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring the numbers at this place into the cache."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        place = address(context, builder, array, arguments[0], arguments[1], ir.IntType(8))
        call(builder, "llvm.prefetch.p0", ir.VoidType(), place, INT(0), INT(3), INT(1))

    return types.void(array, types.intp), emit
