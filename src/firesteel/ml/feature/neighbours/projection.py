"""Hashes for Euclidean distance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from firesteel.algorithms.lsh.distances import euclidean
from firesteel.algorithms.lsh.families import draw_directions, projected_buckets
from firesteel.algorithms.lsh.matching import Hashed
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrices import DenseMatrix, matrix_from_struct, matrix_to_struct
from firesteel.core.matrix import Matrix
from firesteel.core.memory import memory_budget
from firesteel.core.schema import MATRIX, Field, Schema
from firesteel.ml import columns
from firesteel.ml.feature.neighbours.hashes import Family
from firesteel.ml.feature.neighbours.lsh import LSH, LSHModel
from firesteel.ml.param import Param, Params, TypeConverters, param
from firesteel.ml.param.converters import above
from firesteel.store.folder import Folder


@dataclass(frozen=True)
class _Projections:
    directions: Array
    bucket_length: float

    ruler = staticmethod(euclidean)

    @property
    def tables(self) -> int:
        return len(self.directions)

    def read(self, block: Block, field: Field) -> Matrix:
        return columns.read_finite_vectors(block, field, self.directions.shape[1])

    def hashed(self, block: Block, field: Field) -> Hashed:
        vectors = columns.read_vectors(block, field, self.directions.shape[1])
        buckets = projected_buckets(vectors, self.directions, self.bucket_length)
        if not np.isfinite(buckets).all():  # Only then is it worth a search for the value.
            self.read(block, field)
            raise IllegalArgumentException(
                f"column {shown(field.name)} holds values whose bucket number overflows. "
                "Scale them down, or raise bucketLength."
            )
        return Hashed(vectors, buckets)


class _HasBucketLength(Params):
    bucketLength: Param[float] = param(
        TypeConverters.toFloat,
        "The width of a bucket. With wider ones, a search misses fewer neighbours and takes longer.",
        valid=above(0),
    )


class BucketedRandomProjectionLSHModel(LSHModel, _HasBucketLength):
    """Projects a vector on each of some random lines, and numbers the stretch in which it lands."""

    def __init__(self, directions: Array) -> None:
        super().__init__()
        self._directions = np.asfortranarray(directions)

    def _family(self) -> Family:
        return _Projections(self._directions, self.getBucketLength())

    def _save_data(self, folder: Folder) -> None:
        tables, width = self._directions.shape
        matrix = DenseMatrix(tables, width, self._directions.ravel(), True)
        folder.write_row([("randUnitVectors", MATRIX, matrix_to_struct(matrix))])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        directions = matrix_from_struct(folder.read_row()["randUnitVectors"]).toArray()
        if not len(directions) or not np.isfinite(directions).all():
            raise ValueError("its randUnitVectors are missing or not finite")
        return cls(directions)


class BucketedRandomProjectionLSH(LSH[BucketedRandomProjectionLSHModel], _HasBucketLength):
    """Draws hash functions under which vectors at a short Euclidean distance tend to share a bucket."""

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        self.getBucketLength()

    def _draw(self, width: int) -> BucketedRandomProjectionLSHModel:
        tables = self.getNumHashTables()
        if (size := 8 * tables * width) > memory_budget() // 3:
            raise IllegalArgumentException(
                f"{tables:,} hash tables for vectors of size {width:,} would take {size / 2**30:.1f} GB. "
                "Lower numHashTables, or use shorter vectors."
            )
        return BucketedRandomProjectionLSHModel(draw_directions(self.getSeed(), tables, width))
