"""A stand-in for an array, on which NumPy's functions record instructions rather than compute."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from firesteel.core.arrays import Array
from firesteel.serving.rows import machine as m
from firesteel.serving.rows.tape import Tape, Untraceable

_INSTRUCTIONS: dict[Any, int] = {
    np.add: m.ADD,
    np.subtract: m.SUBTRACT,
    np.multiply: m.MULTIPLY,
    np.divide: m.DIVIDE,
    np.maximum: m.GREATEST,
    np.minimum: m.LEAST,
    np.exp: m.EXP,
    np.log: m.LOG,
    np.floor: m.FLOOR,
    np.less: m.LESS,
    np.less_equal: m.AT_MOST,
    np.equal: m.EQUAL,
    np.not_equal: m.UNEQUAL,
    np.isfinite: m.FINITE,
    np.bitwise_and: m.MULTIPLY,
    np.bitwise_or: m.GREATEST,
}
_DERIVED: dict[Any, Callable[..., Any]] = {
    np.greater: lambda a, b: np.less(b, a),
    np.greater_equal: lambda a, b: np.less_equal(b, a),
    np.negative: lambda a: a * -1.0,
    np.reciprocal: lambda a: 1.0 / a,
    np.square: lambda a: a * a,
    np.isnan: lambda a: a != a,
    np.invert: lambda a: a == 0,
    np.matmul: lambda a, b: (a * b).sum() if b.ndim == 1 == a.ndim else products(a, b),
}
_LOGIC = {np.bitwise_and, np.bitwise_or, np.invert}
_NEUTRAL = {np.subtract: 0.0, np.multiply: 1.0}


_Operators: Any = NDArrayOperatorsMixin  # With this base, type checkers let a stand-in pass for an array.


class Traced(_Operators):
    """`places` holds each item's register, so indexing and broadcasting cost nothing when a row is scored.

    A truth that Python asks for is assumed, and guarded. The assumption is that of a check on a good row.
    """

    usually = False  # what is assumed of it
    in_arrow = False  # whether the real one is Arrow's array rather than NumPy's

    def __init__(self, tape: Tape, places: Array, kind: Any = np.float64) -> None:
        self.tape, self.places, self.kind = tape, np.asarray(places), np.dtype(kind)
        self.shape, self.ndim = self.places.shape, self.places.ndim

    def _at(self, places: Array) -> "Traced":
        return Traced(self.tape, places, self.kind)

    def places_of(self, values: Any) -> Array:
        return values.places if isinstance(values, Traced) else self.tape.constants(values)

    def apply(self, instruction: int, *operands: Any) -> "Traced":
        sources = list(map(self.places_of, operands))
        targets = self.tape.fresh(*np.broadcast_shapes(*(each.shape for each in sources)))
        self.tape.emit(instruction, targets, *sources)
        return Traced(self.tape, targets)

    def expect(self, truth: bool) -> bool:
        """A row in which any item is otherwise goes to the block path."""
        truths: Any = self if self.kind == np.bool_ else self != 0
        self.tape.emit(m.EXPECT, 0, truths.places, self.places_of(truth))
        return truth

    def __bool__(self) -> bool:
        return self.expect(self.usually)

    def all(self) -> bool:
        return self.expect(True)

    def any(self) -> bool:
        return self.expect(False)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise Untraceable

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator["Traced"]:
        return map(self._at, self.places)

    def __getitem__(self, index: Any) -> "Traced":
        return self._at(self.places[index])

    def __setitem__(self, index: Any, values: Any) -> None:
        if self.kind != np.float64:  # It would have to round them.
            raise Untraceable
        self.places[index] = self.places_of(values)

    def reshape(self, *shape: int) -> "Traced":
        return self._at(self.places.reshape(*shape))

    def astype(self, dtype: Any) -> "Traced":
        if dtype != np.float64 and not (dtype == np.int32 and self.kind in (bool, np.int32)):
            raise Untraceable
        return Traced(self.tape, self.places.copy(), dtype)

    def _along(self, axis: int | None) -> list["Traced"]:
        return list(self._at(self.places.ravel() if axis is None else np.moveaxis(self.places, axis, 0)))

    def _reduced(self, ufunc: Any, axis: int | None = None, keepdims: bool = False) -> "Traced":
        total = reduce(ufunc, self._along(axis))
        return total._at(total.places.reshape(self.places.sum(axis, keepdims=keepdims).shape).copy())

    def sum(self, *arguments: Any, **keywords: Any) -> "Traced":
        return self.astype(np.float64)._reduced(np.add, *arguments, **keywords)

    def max(self, *arguments: Any, **keywords: Any) -> "Traced":
        return self._reduced(np.maximum, *arguments, **keywords)

    def min(self, *arguments: Any, **keywords: Any) -> "Traced":
        return self._reduced(np.minimum, *arguments, **keywords)

    def argmax(self, axis: int | None = None) -> "Traced":
        np.isnan(self).any()
        best, *others = self._along(axis)
        found = self.places_of(np.zeros(best.shape))
        for place, other in enumerate(others, 1):
            found = self.apply(m.CHOOSE, best < other, place, self._at(found)).places
            best = np.maximum(best, other)
        return Traced(self.tape, found, np.int32)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, out: Any = None) -> "Traced":
        types = [_dtype(each) for each in operands]
        made = ufunc.resolve_dtypes((*types, None))[-1]
        is_logic = all(each == np.dtype(bool) for each in types)
        # Registers do not wrap or round as narrower numbers do.
        is_exact = made in (bool, np.float64) or ufunc in (np.maximum, np.minimum)
        if method != "__call__" or not is_exact or (ufunc in _LOGIC) != is_logic:
            raise Untraceable
        if ufunc in _DERIVED:
            result: Traced = _DERIVED[ufunc](*operands)
        elif ufunc in _NEUTRAL and _is_all(operands[1], _NEUTRAL[ufunc]):
            result = self._at(np.broadcast_arrays(self.places, operands[1])[0].copy())
        elif ufunc in _INSTRUCTIONS:
            result = self.apply(_INSTRUCTIONS[ufunc], *operands)
        else:
            result = _called(self, ufunc, operands)
        result.kind, result.usually = made, ufunc in (np.less, np.less_equal)
        if out is None:
            return result
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function in (np.stack, np.concatenate):
            places = function(list(map(self.places_of, arguments[0])), *arguments[1:], **keywords)
            return Traced(self.tape, places)
        if function not in _FUNCTIONS:
            raise Untraceable
        return _FUNCTIONS[function](self, *arguments, **keywords)


def _dtype(values: Any) -> Any:
    return values.kind if isinstance(values, Traced) else np.asarray(values).dtype


def _is_all(values: Any, number: float) -> bool:
    return not isinstance(values, Traced) and bool(np.all(values == number))


def _called(one: Traced, ufunc: Any, operands: Sequence[Any]) -> Traced:
    """A function that the machine lacks is left to NumPy."""
    sources = list(map(one.places_of, operands))
    targets = one.tape.fresh(*np.broadcast_shapes(*(each.shape for each in sources)))

    def step(registers: Array, objects: list[Any]) -> None:
        with np.errstate(all="ignore"):
            registers[targets] = ufunc(*(registers[each] for each in sources))

    one.tape.work.append(step)
    return Traced(one.tape, targets.copy())


def add_rows(total: Traced, factors: Any, rows: Any, table: Array) -> None:
    """To `cleared` totals, or all to one, adds each factor times its row of the table, which must exist."""
    start, (factors, rows) = total.tape.table(table), map(total.places_of, (factors, rows))
    total.tape.emit(m.ADD_ROW, total.places[:, 0], factors, rows, start, table.shape[1])


def cleared(tape: Tape, totals: int, size: int) -> Traced:
    tape.emit(m.CLEAR, places := tape.fresh(totals, size))
    return Traced(tape, places)


def products(row: Traced, weights: Array) -> Traced:
    if row.shape != (1, len(weights)) or weights.ndim != 2:
        raise Untraceable
    add_rows(total := cleared(row.tape, 1, weights.shape[1]), row, np.arange(len(weights)), weights)
    return total


def _nan_to_num(one: Traced, values: Traced, nan: float = 0.0) -> Traced:
    largest = np.finfo(np.float64).max
    return np.where(np.isnan(values), nan, np.clip(values, -largest, largest))  # type: ignore[return-value]


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: lambda one, truths, yes, no: one.apply(m.CHOOSE, truths, yes, no),
    np.clip: lambda one, values, low, high: np.minimum(np.maximum(values, low), high),
    np.empty_like: lambda one, _, shape, order: Traced(one.tape, one.tape.fresh(*shape)),
    np.nan_to_num: _nan_to_num,
}
