"""The column of hashes: for each row, an array with one vector of size 1 for each table."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa

from firesteel.algorithms.lsh.distances import Ruler
from firesteel.algorithms.lsh.matching import Hashed
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.room import check_room
from firesteel.core.schema import VECTOR, Field, Schema, is_vector, plain_type
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.ml import columns

HASHES = pa.list_(pa.field("element", VECTOR))


class Family(Protocol):
    """A model's hash functions, without the model."""

    @property
    def tables(self) -> int: ...

    def read(self, block: Block, field: Field) -> Matrix:
        """Refuses vectors that cannot be hashed."""

    def hashed(self, block: Block, field: Field) -> Hashed: ...

    def ruler(self, left: Matrix, right: Matrix) -> Ruler: ...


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
        return [] if self.stored else [Operation(self.inputs(), (Field(self.output, HASHES),), self._add)]

    def inputs(self) -> tuple[str, ...]:
        return (self.source.name, self.output) if self.stored else (self.source.name,)

    def hashed(self, block: Block) -> Hashed:
        if self.stored:
            return Hashed(self.family.read(block, self.source), self.buckets(block))
        check_room(len(block), self.family.tables)
        return self.family.hashed(block, self.source)

    def buckets(self, block: Block) -> Array:
        """From the column of hashes."""
        lists: pa.Array = block.columns[self.output]
        if (lists.value_lengths().fill_null(0).to_numpy() == self.family.tables).all():
            values = matrix_from_arrow(lists.flatten(), self.output)
            if values.width == 1 and not values.first_not_finite():
                return values.to_dense().reshape(len(block), -1)
        raise IllegalArgumentException(
            f"column {shown(self.output)} lacks this model's {self.family.tables} hashes in a row. "
            "Drop it, and they are computed."
        )

    def _add(self, block: Block) -> Block:
        buckets = self.hashed(block).buckets
        vectors = matrix_to_arrow(Matrix.from_dense(buckets.reshape(-1, 1)))
        starts = np.arange(0, buckets.size + 1, self.family.tables, dtype=np.int32)
        return block.with_columns({self.output: pa.ListArray.from_arrays(starts, vectors, HASHES)})
