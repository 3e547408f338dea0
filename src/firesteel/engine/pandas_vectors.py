"""pandas columns of vectors, or lists of them, that make objects only for the rows that someone looks at."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray, ExtensionDtype

from firesteel.core.arrays import Array
from firesteel.core.errors import shown
from firesteel.core.schema import VECTOR, Field
from firesteel.core.vectors import Vector, is_vector_object, vector_to_struct
from firesteel.sql.tables import to_python


class VectorDtype(ExtensionDtype):
    name = "vector"
    type: Any = Vector
    na_value = None
    stored: pa.DataType = VECTOR

    @classmethod
    def construct_array_type(cls) -> Any:
        return VectorArray

    def __from_arrow__(self, vectors: Any) -> "VectorArray":
        return self.construct_array_type()(pa.chunked_array([vectors]).cast(self.stored))


class VectorListDtype(VectorDtype):
    name = "vectors"
    type = list
    stored = pa.list_(pa.field("element", VECTOR))

    @classmethod
    def construct_array_type(cls) -> Any:
        return VectorListArray


pd.api.extensions.register_extension_dtype(VectorDtype)
pd.api.extensions.register_extension_dtype(VectorListDtype)


class VectorArray(ExtensionArray):
    """`field` carries the slots' metadata through slicing, sorting and joining."""

    dtype = VectorDtype()

    def __init__(self, vectors: pa.ChunkedArray, field: Field | None = None) -> None:
        self.vectors, self.field = vectors, field

    @staticmethod
    def _is_row(value: Any) -> bool:
        return is_vector_object(value)

    @staticmethod
    def _stored(row: Any) -> Any:
        return _struct(row)

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        if isinstance(scalars, cls) and scalars.dtype == cls.dtype:
            return scalars.copy()
        return cls(pa.chunked_array([pa.array([cls._stored(each) for each in scalars], cls.dtype.stored)]))

    @classmethod
    def _from_factorized(cls, values: Array, original: Any) -> "VectorArray":
        return cls._from_sequence(values)

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence["VectorArray"]) -> "VectorArray":
        field = to_concat[0].field
        chunks = [chunk for part in to_concat for chunk in part.vectors.chunks]
        agreed = all(part.field == field for part in to_concat)
        return cls(pa.chunked_array(chunks, cls.dtype.stored), field if agreed else None)

    def __len__(self) -> int:
        return len(self.vectors)

    def __iter__(self) -> Iterator[Any]:
        return (vector for chunk in self.vectors.chunks for vector in to_python(chunk))

    def __getitem__(self, key: Any) -> Any:
        if pd.api.types.is_integer(key):
            return next(iter(type(self)(self.vectors.slice(range(len(self))[key], 1))))
        if isinstance(key, slice):
            return type(self)(self.vectors[key], self.field)
        key = key if isinstance(key, tuple) else pd.api.indexers.check_array_indexer(self, key)
        return self.take(np.arange(len(self))[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        objects = np.asarray(self)
        rows = [key] if pd.api.types.is_integer(key) else key
        objects[rows] = _objects([value]) if self._is_row(value) else value
        self.vectors = self._from_sequence(objects).vectors

    def __eq__(self, other: Any) -> Any:
        others = [other] * len(self) if self._is_row(other) else other
        return np.array([a is not None and a == b for a, b in zip(self, others)], bool)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return _objects(list(self)).astype(dtype or object, copy=False)

    def __arrow_array__(self, type: Any = None) -> pa.ChunkedArray:
        return self.vectors

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes

    def isna(self) -> Array:
        return self.vectors.is_null().to_numpy()

    def copy(self) -> "VectorArray":
        return type(self)(self.vectors, self.field)

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> "VectorArray":
        rows = pd.api.extensions.take(np.arange(len(self)), indices, allow_fill=allow_fill, fill_value=-1)
        return type(self)(self.vectors.take(pa.array(rows, mask=rows < 0)), self.field)


class VectorListArray(VectorArray):
    """A list of vectors in each row, such as its hashes."""

    dtype = VectorListDtype()

    @staticmethod
    def _is_row(value: Any) -> bool:
        return isinstance(value, list) and all(map(is_vector_object, value))

    @staticmethod
    def _stored(row: Any) -> Any:
        if isinstance(row, list):
            return list(map(_struct, row))
        if pd.isna(row) is not True:
            raise TypeError(f"{shown(row)} is not a list of vectors.")
        return None

    def _explode(self) -> tuple[Array, Array]:
        items = pd.Series(np.asarray(self)).explode()
        return items.to_numpy(), np.bincount(items.index, minlength=len(self))


def _struct(value: Any) -> Any:
    if is_vector_object(value):
        return vector_to_struct(value)
    if pd.isna(value) is not True:  # pandas tries this dtype on what `apply` returns.
        raise TypeError(f"{shown(value)} is not a vector.")
    return None


def _objects(vectors: list[Any]) -> Array:
    """`np.array` would unpack the vectors into a second dimension."""
    return np.fromiter(vectors, object, len(vectors))
