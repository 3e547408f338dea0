"""The column of hashes: for each row, an array with one vector of size 1 for each table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from firesteel.algorithms.lsh.distances import Distance
from firesteel.algorithms.lsh.matching import Hashed
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, is_vector, plain_type
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.ml import columns

HASHES = pa.list_(pa.field("element", VECTOR))


@dataclass(frozen=True)
class Family:
    """A model's hash functions, without the model."""

    tables: int
    read: Callable[[Block, Field], Matrix]  # refuses vectors that cannot be hashed
    buckets: Callable[[Matrix], Array]
    distance: Distance


@dataclass(frozen=True)
class Hashing:
    """A family, applied to one frame's column."""

    family: Family
    source: Field
    output: str
    stored: bool  # whether the frame already has the hashes

    @staticmethod
    def of(family: Family, schema: Schema, source: str, output: str) -> "Hashing":
        vectors = columns.vector_field(schema, source)
        if output not in schema:
            return Hashing(family, vectors, output, stored=False)
        kind = plain_type((field := schema[output]).type)
        if kind != pa.null() and not (pa.types.is_list(kind) and is_vector(kind.value_type)):
            raise columns.WrongType(field, "an array of hashes", "Drop it, or give outputCol another name.")
        return Hashing(family, vectors, field.name, stored=True)

    def operations(self) -> list[Operation]:
        """Adds the hashes, if they are missing."""
        return (
            [] if self.stored else [Operation((self.source.name,), (Field(self.output, HASHES),), self._add)]
        )

    def inputs(self) -> tuple[str, ...]:
        return (self.source.name, self.output) if self.stored else (self.source.name,)

    def hashed(self, block: Block) -> Hashed:
        vectors = self.family.read(block, self.source)
        return Hashed(vectors, self.buckets(block) if self.stored else self.family.buckets(vectors))

    def buckets(self, block: Block) -> Array:
        """From the column of hashes."""
        lists: pa.Array = block.columns[self.output]  # type: ignore[assignment]
        if (lists.value_lengths().fill_null(0).to_numpy() == self.family.tables).all():
            values = matrix_from_arrow(lists.flatten(), self.output)
            if values.width == 1 and not values.first_not_finite():
                return values.to_dense().reshape(len(block), -1)
        raise IllegalArgumentException(
            f"column {shown(self.output)} does not hold this model's {self.family.tables} hashes in each row. "
            "Drop it, and they are computed."
        )

    def _add(self, block: Block) -> Block:
        buckets = self.hashed(block).buckets
        vectors = matrix_to_arrow(Matrix.from_dense(buckets.reshape(-1, 1)))
        starts = np.arange(0, buckets.size + 1, self.family.tables, dtype=np.int32)
        return block.with_columns({self.output: pa.ListArray.from_arrays(starts, vectors, HASHES)})
