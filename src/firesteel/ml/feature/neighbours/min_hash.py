"""Hashes for Jaccard distance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.lsh.distances import jaccard, members
from firesteel.algorithms.lsh.families import PRIME, draw_permutations, least_members
from firesteel.algorithms.lsh.matching import Hashed
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field, list_of
from firesteel.ml.feature.neighbours.hashes import Family
from firesteel.ml.feature.neighbours.lsh import LSH, LSHModel
from firesteel.store.folder import Folder


@dataclass(frozen=True)
class _Permutations:
    lines: Array

    ruler = staticmethod(jaccard)

    @property
    def tables(self) -> int:
        return len(self.lines)

    def read(self, block: Block, field: Field) -> Matrix:
        sets = members(block.matrix(field.name))
        if not np.diff(sets.starts).all():
            raise IllegalArgumentException(
                f"column {shown(field.name)} holds a vector of zeros, and an empty set has no hash. "
                "Drop those rows."
            )
        return Matrix(len(block), (sets,), layout="sparse")

    def hashed(self, block: Block, field: Field) -> Hashed:
        sets = self.read(block, field)
        return Hashed(sets, least_members(sets, self.lines))


class MinHashLSHModel(LSHModel):
    """Takes a vector as the set of its slots that are not zero, and gives its first in some random orders."""

    def __init__(self, permutations: Array) -> None:
        super().__init__()
        self._permutations = permutations

    def _family(self) -> Family:
        return _Permutations(self._permutations)

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([("randCoefficients", list_of(pa.int32()), self._permutations.ravel().tolist())])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        permutations = np.array(folder.read_row()["randCoefficients"], np.int64).reshape(-1, 2)
        if not permutations.size or permutations.min() < 0 or permutations.max() >= PRIME:
            raise ValueError("its randCoefficients are missing or out of range")
        return cls(permutations)


class MinHashLSH(LSH[MinHashLSHModel]):
    """Draws hash functions under which two sets' chance to share a bucket is their Jaccard similarity."""

    def _draw(self, width: int) -> MinHashLSHModel:
        if width > PRIME:
            raise IllegalArgumentException(
                f"column {shown(self.getInputCol())} has {width} slots. Use at most {PRIME}."
            )
        return MinHashLSHModel(draw_permutations(self.getSeed(), self.getNumHashTables()))
