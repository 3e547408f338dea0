"""The rows of a frame that are nearest to one vector."""

from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.lsh.matching import distances_from, nearest
from firesteel.core.block import Block
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field
from firesteel.core.vectors import Vector, vector_to_struct
from firesteel.engine import Frame, derived
from firesteel.ml.feature.neighbours.hashes import Hashing


def nearest_rows(frame: Frame, hashing: Hashing, vector: Vector, count: int, distance: Field) -> Any:
    family, source = hashing.family, hashing.source.name
    alone = Block({"key": pa.array([vector_to_struct(vector)], VECTOR)}, np.zeros(1, np.uint64))
    key = family.hashed(alone, Field("key", VECTOR))

    def keep(block: Block) -> Block:
        """Only a block's own nearest rows can be the nearest of all."""
        return block.take(nearest(key, hashing.hashed(block), family.ruler, count))

    def measure(block: Block) -> Block:
        distances = distances_from(key.vectors, block.matrix(source), family.ruler)
        return block.with_columns({distance.name: distances})

    steps = [
        Operation(hashing.inputs(), (), keep, drops_rows=True),
        *hashing.operations(),
        Operation((source,), (distance,), measure),
    ]
    return derived.least_rows(frame.apply(steps), distance.name, count)
