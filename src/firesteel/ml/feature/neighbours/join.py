"""The pairs of near rows in two frames. Whole rows are shuffled to the tiles of their buckets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.lsh.matching import Hashed, Pairs, near_pairs
from firesteel.algorithms.lsh.tiling import CELLS, Tiling, cell_bytes
from firesteel.core.arrays import Array
from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.dataset import Dataset
from firesteel.core.errors import EmptyData
from firesteel.core.schema import Field, Schema
from firesteel.core.threads import parallel_map
from firesteel.engine import Frame, derived
from firesteel.ml.feature.neighbours.hashes import Hashing

SIDES = "datasetA", "datasetB"
_BLOCK_BYTES = 16 << 20

_Part = tuple[int, pa.Array]  # a side, and some of its whole rows


def similar_pairs(frames: list[Frame], hashings: list[Hashing], threshold: float, distance: Field) -> Any:
    """One pass over each side checks and sizes it. The join itself waits until its rows are asked for."""
    derived.check_same_engine(*frames)
    with_itself = frames[0] is frames[1]
    if with_itself:  # As in Spark, the second side then has its vectors after its other columns.
        order = sorted(frames[1].schema, key=lambda field: field is hashings[1].source)
        frames = [frames[0], replace(frames[1], schema=Schema(order))]
    frames = [frame.apply(hashing.operations()) for frame, hashing in zip(frames, hashings)]
    data = [frame.dataset(frame.schema.names) for frame in frames]
    first = _sizes(data[0], hashings[0])
    tiling = Tiling.of(np.array([first, first if with_itself else _sizes(data[1], hashings[1])]), data[0])
    join = _Join(hashings, [frame.schema for frame in frames], tiling, threshold, distance.name)
    tiles = data[0].cogroup(partial(join.scatter, 0), data[1], partial(join.scatter, 1), _gather)
    return derived.paired_frame(dict(zip(SIDES, frames)), distance, tiles, join.pairs)


def _sizes(data: Dataset[Block], hashing: Hashing) -> Array:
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
        if len(sides) < 2:  # No row of one side happened to go to this tile's line.
            return
        left, right = map(_hashed, self.hashings, sides)
        wanted = self.tiling.belongs(tile, left.buckets)
        found = near_pairs(left, right, wanted, self.hashings[0].family.ruler, self.threshold)
        step = min(MAX_ROWS, 1 + int(_BLOCK_BYTES / sum(rows.nbytes / len(rows) for rows in sides)))

        def block(pairs: Pairs) -> Block:
            columns = {name: rows.take(at) for name, rows, at in zip(SIDES, sides, pairs) if name in names}
            return _keyless({**columns, self.distance: pa.array(pairs.distances)}, len(pairs.left))

        pieces = (each.take(slice(at, at + step)) for each in found for at in range(0, len(each.left), step))
        yield from parallel_map(block, pieces)


def _keyless(columns: dict[str, pa.Array], rows: int) -> Block:
    return Block(columns, np.zeros(rows, np.uint64))


def _hashed(hashing: Hashing, rows: pa.Array) -> Hashed:
    block = _keyless(dict(zip(rows.type.names, rows.flatten())), len(rows))
    return Hashed(block.matrix(hashing.source.name), hashing.buckets(block))
