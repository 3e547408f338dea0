"""What the scalers share: a model that is a few numbers for each slot."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.vectors import DenseVector, SparseVector, Vector, vector_from_struct, vector_to_struct
from firesteel.ml.feature.pairs import HasVectorPair, slots_of
from firesteel.ml.leakage.kinds import SCALER
from firesteel.ml.stage import OnePassLearner, RowModel
from firesteel.store.folder import Folder


class ScalerModel(RowModel, HasVectorPair):
    _statistics: ClassVar[tuple[str, ...]]  # the vectors that it saves, in the order of its arguments
    _shown: ClassVar[tuple[str, ...]] = ()  # the parameters in its `repr`

    def __init__(self, *statistics: Array) -> None:
        super().__init__()
        self._values, self._width = statistics, len(statistics[0])

    def _scaling(self) -> Callable[[Matrix], Matrix]:
        raise NotImplementedError

    def _operations(self, schema: Schema) -> list[Operation]:
        source = self._source(schema)
        return self._mapping(
            source, self._scaling(), slots_of(source, self._width).unpublished(), self._width
        )

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([(name, VECTOR, vector_to_struct(getattr(self, name))) for name in self._statistics])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        vectors = [vector_from_struct(row[name]) for name in cls._statistics]
        if len(set(map(len, vectors))) > 1:
            raise ValueError(f"its {' and '.join(cls._statistics)} differ in size")
        return cls(*(vector.toArray() for vector in vectors))

    def __repr__(self) -> str:
        settings = "".join(f", {name}={str(self.getOrDefault(name)).lower()}" for name in self._shown)
        return f"{type(self).__name__}: uid={self.uid}, numFeatures={self._width}{settings}"


M = TypeVar("M", bound=ScalerModel)


class Scaler(OnePassLearner[M], HasVectorPair):
    _leak_kind = SCALER

    def _check(self, schema: Schema) -> None:
        self._source(schema)


def compressed(values: Array) -> Vector:
    """Dense or sparse, whichever is smaller."""
    slots = np.flatnonzero(values)
    small = 1.5 * (len(slots) + 1) < len(values)
    return SparseVector(len(values), slots, values[slots]) if small else DenseVector(values.copy())


def inverse(values: Array, of_zero: float, times: float = 1.0) -> Array:
    with np.errstate(over="ignore"):
        return np.divide(times, values, out=np.full(len(values), of_zero), where=values != 0)


def refuse_infinite(source: Field, what: str, low: Array, high: Array) -> None:
    """Such a scale would wipe out every other value of the slot."""
    with np.errstate(over="ignore", invalid="ignore"):
        bad = np.isinf(low) | np.isinf(high - low)
    if bad.any():
        label = source.slots and source.slots.label(int(bad.argmax()))
        raise IllegalArgumentException(
            f"column {shown(source.name)} has an infinite {what} in slot {bad.argmax()}"
            f"{f', which comes from {shown(label)}' if label else ''}. Clip or drop such values."
        )
