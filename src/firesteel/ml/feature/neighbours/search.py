"""The two searches of an LSH model, on any kind of frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.lsh.matching import Hashed, Pairs, distances_from, near_pairs, nearest
from firesteel.algorithms.lsh.tiling import CELLS, Tiling, cell_bytes
from firesteel.core.arrays import Array
from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.errors import EmptyData
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema
from firesteel.core.threads import parallel_map
from firesteel.engine import Frame, derived
from firesteel.ml.feature.neighbours.hashes import Hashing

SIDES = "datasetA", "datasetB"
_BLOCK_BYTES = 16 << 20

_Part = tuple[int, pa.Array]  # a side, and some of its whole rows


def nearest_rows(frame: Frame, hashing: Hashing, key: Hashed, count: int, distance: Field) -> Any:
    family, source = hashing.family, hashing.source

    def keep(block: Block) -> Block:
        """Only a block's own nearest rows can be the nearest of all."""
        return block.take(nearest(key, hashing.hashed(block), family.distance, count))

    def measure(block: Block) -> Block:
        return block.with_columns(
            {distance.name: distances_from(key.vectors, block.matrix(source.name), family.distance)}
        )

    steps = [Operation(hashing.inputs(), (), keep, drops_rows=True), *hashing.operations()]
    return derived.least_rows(
        frame.apply([*steps, Operation((source.name,), (distance,), measure)]), distance.name, count
    )


def similar_pairs(
    frames: Sequence[Frame], hashings: Sequence[Hashing], threshold: float, distance: Field
) -> Any:
    """One pass over each side checks and sizes it. The join itself waits until its rows are asked for."""
    derived.check_same_engine(*frames)
    frames = [frame.apply(hashing.operations()) for frame, hashing in zip(frames, hashings)]
    data = [frame.dataset(frame.schema.names) for frame in frames]
    sizes = [_sizes(data[0], hashings[0])]
    if frames[0].source is frames[1].source:
        # As in Spark, the second copy of a frame that is joined with itself has its vectors last but for new hashes.
        own = frames[1].source.schema.names
        order = sorted(frames[1].schema, key=lambda f: (f.name not in own, f.name == hashings[1].source.name))
        frames[1] = replace(frames[1], schema=Schema(order))
        sizes.append(sizes[0])
    else:
        sizes.append(_sizes(data[1], hashings[1]))
    join = _Join(
        hashings, [f.schema for f in frames], Tiling.of(np.array(sizes), data[0]), threshold, distance.name
    )
    tiles = derived.cogroup([(each, partial(join.scatter, side)) for side, each in enumerate(data)], _gather)
    return derived.paired_frame(dict(zip(SIDES, frames)), distance, derived.Rows(tiles, join.pairs))


def _sizes(data: Any, hashing: Hashing) -> Array:
    checked = replace(hashing, stored=True)
    try:
        return data.aggregate(lambda block: cell_bytes(checked.hashed(block).buckets, block.nbytes), np.add)
    except EmptyData:
        return np.zeros(CELLS)


def _gather(tile: int, parts: list[_Part]) -> tuple[int, list[pa.Array]]:
    sides = ([rows for side, rows in parts if side == wanted] for wanted in (0, 1))
    return tile, [pa.concat_arrays(side) for side in sides if side]


@dataclass(frozen=True)
class _Join:
    hashings: Sequence[Hashing]
    schemas: Sequence[Schema]
    tiling: Tiling
    threshold: float
    distance: str

    def scatter(self, side: int, block: Block) -> Iterator[tuple[int, _Part]]:
        rows = derived.whole_rows(block, self.schemas[side])
        for tiles, chosen in self.tiling.scatter(side, self.hashings[side].buckets(block), block.keys):
            part = side, rows.take(chosen)
            yield from ((tile, part) for tile in tiles)

    def pairs(self, gathered: tuple[int, list[pa.Array]], names: Sequence[str]) -> Iterator[Block]:
        tile, sides = gathered
        if len(sides) < 2:
            return
        left, right = map(_hashed, self.hashings, sides)
        wanted = self.tiling.belongs(tile, left.buckets)
        found = near_pairs(left, right, wanted, self.hashings[0].family.distance, self.threshold)
        step = min(MAX_ROWS, 1 + int(_BLOCK_BYTES / sum(rows.nbytes / len(rows) for rows in sides)))

        def block(pairs: Pairs) -> Block:
            columns = {name: rows.take(at) for name, rows, at in zip(SIDES, sides, pairs) if name in names}
            return Block(
                {**columns, self.distance: pa.array(pairs.distances)}, np.zeros(len(pairs.left), np.uint64)
            )

        pieces = (each.take(slice(at, at + step)) for each in found for at in range(0, len(each.left), step))
        yield from parallel_map(block, pieces)


def _hashed(hashing: Hashing, rows: pa.Array) -> Hashed:
    block = Block(dict(zip(rows.type.names, rows.flatten())), np.zeros(len(rows), np.uint64))
    return Hashed(block.matrix(hashing.source.name), hashing.buckets(block))
