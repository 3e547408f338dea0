"""A block's features, laid out for the three products that solvers need. Nothing is expanded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from firesteel.algorithms.linear import kernels
from firesteel.algorithms.linear.tiles import RowTile, Tile
from firesteel.algorithms.tails import Tail, moved_right, without_full_columns
from firesteel.core.arrays import Array
from firesteel.core.columns import Columns
from firesteel.core.groups import Dense, OneHot, Sparse, join_sparse
from firesteel.core.matrix import Matrix

_TILE_CELLS = 1 << 20  # dense cells that are still in the cache when the second product reads them
_MOST_CODES = 16
_LONG_ROW = 32  # Shorter rows are too short for vector instructions, and are turned into columns.


@dataclass(frozen=True)
class Design:
    """Slot `j` holds `stored * scale[j] + offset[j]`.

    The intercept's slot follows the features. Its scale is zero, so it also takes the codes for "no slot".
    """

    rows: int
    columns: Columns
    long_rows: Array | None  # instead of `columns`, if the features are one array of long rows
    shifts: Array  # taken off dense cells as they are read, so that a column far from zero keeps its digits
    dense_slots: Array
    codes: Array
    one_hot: Array  # which slots the codes fill
    code_spans: tuple[tuple[int, int], ...]  # the slots of each one-hot column
    sparse: Sparse | None
    scale: Array
    offset: Array

    @staticmethod
    def of(matrix: Matrix, mean: Array) -> "Design":
        """`mean` is that of the block's own rows."""
        width = matrix.width
        dense: dict[int, Array] = {}
        spans: list[tuple[int, int]] = []
        codes = np.empty((sum(isinstance(g, OneHot) for g in matrix.groups), matrix.rows), np.uint32)
        one_hot, parts, joined = np.zeros(width + 1, bool), [], 0
        long_rows = None
        for group, span in matrix.spans():
            if isinstance(group, Dense) and not group.by_column and group.width == width >= _LONG_ROW:
                long_rows = np.asarray(group.columns).T
            elif isinstance(group, Dense):
                dense.update(enumerate(_columns(group), span.start))
            elif isinstance(group, OneHot):
                kernels.number_codes(group.codes, span.start, span.stop, width, codes[len(spans)])
                one_hot[span] = True
                spans.append((span.start, span.stop))
            else:
                group, full = without_full_columns(group)
                dense.update((span.start + slot, column) for slot, column in full.items())
                parts.append(moved_right(group, span.start - joined))
                joined = span.stop
        sparse = join_sparse(parts) if parts else None
        if sparse and (coded := _as_codes(sparse, width)) is not None:
            one_hot[sparse.indices] = True
            codes, sparse = np.vstack([codes, coded]), None
        scale = np.ones(width) if matrix.scale is None else matrix.scale
        centre = np.zeros(width) if matrix.centre is None else matrix.centre
        slots = np.fromiter(dense if long_rows is None else range(width), np.uint32)
        shifts = np.zeros(width)
        shifts[slots] = centre[slots] + mean[slots] / np.where(scale[slots] == 0, 1.0, scale[slots])
        return Design(
            matrix.rows,
            Columns(dense.values()),
            long_rows,
            shifts[slots],
            slots,
            codes,
            one_hot,
            tuple(spans),
            sparse,
            np.append(scale, 0.0),
            np.append((shifts - centre) * scale, 1.0),
        )

    def rescaled(self, centre: Array, scale: Array) -> "Design":
        """`(self - centre) * scale`, without touching the rows."""
        return replace(self, scale=self.scale * scale, offset=(self.offset - centre) * scale)

    def widened(self, tail: Tail) -> "Design":
        """From a head to all the slots."""
        width = tail.width
        slots = np.append(tail.head_slots, width).astype(np.uint32)
        one_hot, scale, offset = np.zeros(width + 1, bool), np.ones(width + 1), np.zeros(width + 1)
        one_hot[slots], scale[slots], offset[slots] = self.one_hot, self.scale, self.offset
        dense = self.columns, self.long_rows, self.shifts, slots[self.dense_slots]
        return Design(
            self.rows, *dense, slots[self.codes], one_hot, (), tail.compressed(self.rows), scale, offset
        )

    def coverage(self, mean: Array) -> dict[tuple[int, int], float]:
        """For each one-hot column, the share of rows that fill one of its slots. `mean` is as in `of`."""
        found = {}
        for low, high in self.code_spans:
            scale, values = self.scale[low:high], mean[low:high] - self.offset[low:high]
            if (scale >= 0).all():
                found[low, high] = float((values / np.where(scale > 0, scale, np.inf)).sum())
        return found

    def jumps(self) -> Array:
        """For a slot that is mostly zero, the usual size of its other values. Zero for the rest."""
        sizes = self.one_hot.astype(np.float64)
        if self.sparse:
            counts = np.bincount(self.sparse.indices, minlength=len(sizes))
            sizes += np.bincount(self.sparse.indices, abs(self.sparse.values), len(sizes)) / np.maximum(
                counts, 1
            )
        return sizes * abs(self.scale)

    def finish_sums(self, sums: Array) -> tuple[Array, Array]:
        """Xᵀ·slopes and the diagonal of XᵀDX, from what the tiles added up."""
        gradient, diagonal = np.empty((2, len(self.scale)))
        kernels.finish_sums(sums, self.one_hot, self.scale, self.offset, gradient, diagonal)
        return gradient, diagonal

    def finish_gram(self, sums: Array, pairs: Array) -> Array:
        """XᵀDX, from what the tiles added up."""
        pairs *= np.outer(self.scale, self.scale)
        pairs += np.outer(self.offset, self.scale * sums[:-1, 1] + self.offset * (sums[-1, 1] / 2))
        gram = pairs + pairs.T
        np.fill_diagonal(gram, self.finish_sums(sums)[1])
        return gram

    def tiles(self, outputs: int) -> Iterator[Tile | RowTile]:
        count = -(-self.rows * (len(self.dense_slots) + 4 * outputs) // _TILE_CELLS)
        count = max(1, min(count, self.rows // 256))
        for index in range(count):
            low, high = self.rows * index // count, self.rows * (index + 1) // count
            if self.long_rows is not None:
                yield RowTile(slice(low, high), self.long_rows[low:high], self.shifts)
                continue
            dense = (self.columns.memory, self.columns.starts + low, self.shifts, self.dense_slots)
            sparse = None
            if self.sparse:
                starts = self.sparse.starts[low : high + 1].view(np.uint64)
                sparse = (starts, self.sparse.indices.view(np.uint32), self.sparse.values)
            yield Tile(slice(low, high), dense, np.ascontiguousarray(self.codes[:, low:high]), sparse)


def _columns(group: Dense) -> list[Array]:
    if group.by_column:
        return list(group.columns)
    return list(Matrix(group.rows, (group,)).to_columns())


def _as_codes(group: Sparse, spare: int) -> Array | None:
    """One-hot columns that were stored as sparse vectors: a few ones in each row. Codes are quicker."""
    most = np.diff(group.starts).max()
    if not (most <= min(_MOST_CODES, 1.5 * len(group.values) / group.rows + 1) and (group.values == 1).all()):
        return None
    kernels.deal_entries(group.starts, group.indices, codes := np.full((most, group.rows), spare, np.uint32))
    return codes
