"""The single vectors that users see. Whole columns of them are held by `core.matrix.Matrix`."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException, shown

_HASHED_ENTRIES = 128


def flat_array(values: Any, dtype: type) -> Array:
    """A 1-D array from numbers, or from the raw bytes that Spark's pickles hold."""
    if isinstance(values, bytes):
        return np.frombuffer(values, dtype)
    try:
        array: Array = np.asarray(list(values) if isinstance(values, Iterator) else values, dtype)
    except (TypeError, ValueError, OverflowError):
        raise IllegalArgumentException(f"{shown(values)} is not a list of numbers.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise IllegalArgumentException(f"the values have shape {array.shape}. Give one flat list of numbers.")
    return array


def zeros_for(*shape: int) -> Array:
    """To spell out something sparse, whose size costs nothing to state."""
    if (size := 8 * math.prod(shape)) > 1 << 30:
        from firesteel.core.memory import check_fits

        cells = " x ".join(f"{each:,}" for each in shape)
        check_fits(size, f"{cells} dense numbers", "Check the size, or raise FIRESTEEL_MEMORY.")
    return np.zeros(shape, order="F")


def short_number(value: float) -> str:
    """A number as `repr` shows it inside a vector or matrix: rounded to four decimals."""
    if not abs(value) < 1e16:  # It prints with an exponent, which must not be cut off.
        return str(value)
    whole, point, decimals = str(np.round(value, 4)).partition(".")
    return whole + point + decimals[:4]


def is_vector_object(value: object) -> bool:
    """Whether this is one of our vectors or one of PySpark's."""
    kind = type(value)
    return hasattr(kind, "toArray") and hasattr(kind, "squared_distance")


class Exchangeable(type):
    """Once `host` is PySpark's `linalg`, these classes make and accept its objects, which Spark can store."""

    host: ClassVar[ModuleType | None] = None

    def _counterpart(cls) -> Any:
        ours = Exchangeable.host and cls.__module__.startswith("firesteel.core.")
        return getattr(Exchangeable.host, cls.__name__) if ours else None

    def __call__(cls, *positional: Any, **keywords: Any) -> Any:
        made = super().__call__(*positional, **keywords)
        return kind(*made.__reduce__()[1]) if (kind := cls._counterpart()) else made

    def __instancecheck__(cls, value: object) -> bool:
        return super().__instancecheck__(value) or isinstance(value, cls._counterpart() or ())


class Vector(metaclass=Exchangeable):
    """A row of float64 numbers. Vectors that hold the same numbers are equal, however they are stored."""

    values: Array

    def toArray(self) -> Array:
        """Every slot, as a NumPy array."""
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def asML(self) -> Any:
        """Itself. A column of `pyspark.mllib`'s vectors gives these, and scripts go on to convert them."""
        return self

    def numNonzeros(self) -> int:
        """How many slots are not zero."""
        return int(np.count_nonzero(self.values))

    def norm(self, p: Any) -> np.float64:
        """The p-norm, for any `p` that `numpy.linalg.norm` takes."""
        return np.float64(np.linalg.norm(self.values, p) if len(self.values) else 0)

    def dot(self, other: Any) -> Any:
        """The product with a vector, a list, or a NumPy or SciPy array of one or more columns."""
        if getattr(other, "ndim", 1) == 2:
            self._check_size(other.shape[0])
            return other.T @ self.toArray()
        mine, theirs = _aligned(self, self._same_size(other), np.intersect1d)
        return mine @ theirs

    def squared_distance(self, other: Any) -> np.float64:
        """The square of the Euclidean distance to a vector, a list or an array."""
        other = self._same_size(other)
        if isinstance(self, SparseVector) and isinstance(other, SparseVector):
            gaps = np.subtract(*_aligned(self, other, np.union1d))
        else:
            gaps = self.toArray() - other.toArray()
        return gaps @ gaps

    def _same_size(self, other: Any) -> "Vector":
        vector = as_vector(other)
        self._check_size(len(vector))
        return vector

    def _check_size(self, size: int) -> None:
        if size != len(self):
            raise IllegalArgumentException(f"dimension mismatch: the sizes are {len(self)} and {size}.")

    def __eq__(self, other: object) -> bool:
        if not is_vector_object(other):
            return False
        vector = as_vector(other)
        return len(self) == len(vector) and all(map(np.array_equal, _nonzeros(self), _nonzeros(vector)))

    def __hash__(self) -> int:
        # The same number as PySpark's, since equal vectors of both libraries may meet in one set.
        slots, values = (part[:_HASHED_ENTRIES] for part in _nonzeros(self))
        patterns = np.where(np.isnan(values), np.nan, values).view(np.uint64)
        code = 31 + len(self)
        for slot, bits in zip(slots.tolist(), patterns.tolist()):
            code = 961 * code + 31 * slot + (bits ^ (bits >> 32))
        return code


def _elementwise(function: Callable[[Any, Any], Any], *, swap: bool = False) -> Callable[..., "DenseVector"]:
    def method(self: "DenseVector", other: Any) -> "DenseVector":
        other = other.toArray() if is_vector_object(other) else other
        return DenseVector(function(other, self.array) if swap else function(self.array, other))

    return method


class DenseVector(Vector):
    """A vector that stores every slot. It has NumPy's arithmetic and array methods."""

    def __init__(self, ar: bytes | Iterable[float]) -> None:
        self.array = flat_array(ar, np.float64)

    @property
    def values(self) -> Array:  # type: ignore[override]
        return self.array

    def toArray(self) -> Array:
        return self.array

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[np.float64]:
        return iter(self.array)

    def __getitem__(self, item: Any) -> Any:
        return self.array[item]

    def __getattr__(self, name: str) -> Any:
        # Looking for an unset `array` would never end, and NumPy's deep copy would not be a vector.
        if name in ("array", "__deepcopy__"):
            raise AttributeError(name)
        return getattr(self.array, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return DenseVector, (self.array.tobytes(),)

    def __str__(self) -> str:
        return _bracketed(self.array)

    def __repr__(self) -> str:
        return f"DenseVector([{', '.join(map(short_number, self.array))}])"

    def __neg__(self) -> "DenseVector":
        return DenseVector(-self.array)

    __add__, __radd__ = _elementwise(operator.add), _elementwise(operator.add, swap=True)
    __sub__, __rsub__ = _elementwise(operator.sub), _elementwise(operator.sub, swap=True)
    __mul__, __rmul__ = _elementwise(operator.mul), _elementwise(operator.mul, swap=True)
    __truediv__, __rtruediv__ = _elementwise(operator.truediv), _elementwise(operator.truediv, swap=True)
    __mod__, __rmod__ = _elementwise(operator.mod), _elementwise(operator.mod, swap=True)


class SparseVector(Vector):
    """A vector that stores some slots, the rest being zero.

    After the size come rising indices and their values, or a dict, or a list of (index, value) pairs.
    """

    def __init__(self, size: int, *args: Any) -> None:
        if len(args) == 1:
            pairs = sorted(args[0].items() if isinstance(args[0], Mapping) else args[0])
            args = [index for index, _ in pairs], [value for _, value in pairs]
        if len(args) != 2:
            raise IllegalArgumentException(
                "a sparse vector needs its size, then a dict, a list of pairs, or indices and values."
            )
        self.size = int(size)
        self.indices = flat_array(args[0], np.int32).copy()
        self.values = flat_array(args[1], np.float64).copy()
        self._check()

    def _check(self) -> None:
        indices = self.indices
        if len(indices) != len(self.values):
            fault = f"has {len(indices)} indices and {len(self.values)} values. Give as many of each"
        elif self.size < 0:
            fault = f"has size {self.size}. Give a size of 0 or more"
        elif (falls := indices[1:] <= indices[:-1]).any():
            at = falls.argmax()
            fault = f"has index {indices[at + 1]} after {indices[at]}. Sort the indices and drop repeats"
        elif len(indices) and (indices[0] < 0 or indices[-1] >= self.size):
            wrong = indices[0] if indices[0] < 0 else indices[-1]
            fault = f"of size {self.size} has index {wrong}. Indices start at 0 and stay below the size"
        else:
            return
        raise IllegalArgumentException(f"a sparse vector {fault}.")

    def toArray(self) -> Array:
        array = zeros_for(self.size)
        array[self.indices] = self.values
        return array

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[np.float64]:
        return iter(self.toArray())

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.toArray()[index]
        if not -self.size <= operator.index(index) < self.size:
            raise IndexError(f"a vector of size {self.size} has no index {index}.")
        return _values_at(self, np.array([index % self.size]))[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return SparseVector, (self.size, self.indices.tobytes(), self.values.tobytes())

    def __str__(self) -> str:
        return f"({self.size},{_bracketed(self.indices)},{_bracketed(self.values)})"

    def __repr__(self) -> str:
        entries = ", ".join(f"{i}: {short_number(value)}" for i, value in zip(self.indices, self.values))
        return f"SparseVector({self.size}, {{{entries}}})"


def _nonzeros(vector: Vector) -> tuple[Array, Array]:
    """The slots that are not zero, and their values."""
    kept = np.flatnonzero(vector.values)
    return vector.indices[kept] if isinstance(vector, SparseVector) else kept, vector.values[kept]


def _bracketed(numbers: Array) -> str:
    return f"[{','.join(map(str, numbers))}]"


def _values_at(vector: Vector, slots: Array) -> Array:
    if not isinstance(vector, SparseVector):
        return vector.values[slots]
    if not len(vector.indices):
        return np.zeros(len(slots))
    places = np.minimum(np.searchsorted(vector.indices, slots), len(vector.indices) - 1)
    return np.where(vector.indices[places] == slots, vector.values[places], 0.0)


def _aligned(a: Vector, b: Vector, join: Callable[[Array, Array], Array]) -> tuple[Array, Array]:
    """Both vectors' values at the slots that the sparse ones store."""
    stored = [vector.indices for vector in (a, b) if isinstance(vector, SparseVector)]
    if not stored:
        return a.values, b.values
    slots = join(*stored) if len(stored) == 2 else stored[0]
    return _values_at(a, slots), _values_at(b, slots)


class Vectors:
    """Ways to make and measure vectors."""

    @staticmethod
    def dense(*elements: Any) -> DenseVector:
        """From one list or array, or from the numbers themselves."""
        whole = len(elements) == 1 and not isinstance(elements[0], int | float | np.number)
        return DenseVector(elements[0] if whole else elements)

    @staticmethod
    def sparse(size: int, *args: Any) -> SparseVector:
        """From a size, then rising indices and their values, or a dict, or (index, value) pairs."""
        return SparseVector(size, *args)

    @staticmethod
    def zeros(size: int) -> DenseVector:
        """A dense vector that is 0 in every slot."""
        return DenseVector(np.zeros(size))

    @staticmethod
    def norm(vector: Any, p: Any) -> np.float64:
        """The p-norm of a vector, list or array."""
        return as_vector(vector).norm(p)

    @staticmethod
    def squared_distance(v1: Any, v2: Any) -> np.float64:
        """The square of the Euclidean distance between two vectors, lists or arrays."""
        return as_vector(v1).squared_distance(v2)


def as_vector(value: Any) -> Vector:
    """Our vector for one of PySpark's, a list, an array, or one row or column of a SciPy sparse array."""
    if isinstance(value, Vector):
        return value
    if is_vector_object(value):
        sparse = hasattr(value, "indices")
        return SparseVector(value.size, value.indices, value.values) if sparse else DenseVector(value.values)
    if hasattr(value, "tocoo"):
        if value.ndim == 2 and 1 not in value.shape:
            raise IllegalArgumentException(f"a sparse array of shape {value.shape} is not one row or column.")
        row = value.reshape((1, -1)).tocsr(copy=True)
        row.sum_duplicates()
        return SparseVector(row.shape[1], row.indices, row.data)
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise IllegalArgumentException(f"{shown(value)} is not a vector. Give a Vector or a list of numbers.")
    return DenseVector(value)


def vector_to_struct(value: Any) -> dict[str, Any]:
    """The fields of `core.schema.VECTOR`, as plain Python values."""
    vector = as_vector(value)
    values = vector.values.tolist()
    if isinstance(vector, SparseVector):
        return {"type": 0, "size": vector.size, "indices": vector.indices.tolist(), "values": values}
    return {"type": 1, "size": None, "indices": None, "values": values}


def vector_from_struct(struct: Mapping[str, Any]) -> Vector:
    if struct["type"] == 1:
        return DenseVector(struct["values"])
    return SparseVector(struct["size"], struct["indices"], struct["values"])
