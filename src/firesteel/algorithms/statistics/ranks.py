"""The scatter of each slot's ranks, for Spearman's correlation. Tied values share their mean rank.

Dense data that fits one task is ranked a column at a time. Otherwise the non-zero cells are shuffled into
bands of (slot, value), ranked there, and shuffled back into rows. Ranks are counted from that of zero, so
sparse rows stay sparse.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.statistics.covariance import Scatter
from firesteel.algorithms.statistics.ordering import distinct, rising_order
from firesteel.algorithms.statistics.products import stored_count
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.groups import Dense, Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix
from firesteel.core.random import draws, uniform

_BYTES_PER_CELL = 64  # a cell and its key, with the working space to sort them
_SAMPLES_PER_BAND = 32


class Rows(NamedTuple):
    """Vectors without NaN, and the key of each."""

    matrix: Matrix
    keys: Array


class _Cells(NamedTuple):
    keys: Array  # of their rows
    cells: Array  # slot + value·i, since NumPy orders complex numbers by one part and then by the other


def rank_scatter(data: Dataset[Rows]) -> Scatter:
    with data.map(lambda block: Rows(block.matrix.applied(), block.keys)).persist() as kept:
        rows, stored, width = kept.aggregate(_size, lambda a, b: (a[0] + b[0], a[1] + b[1], a[2]))
        if not kept.remote and 0 < rows * width <= min(16 * stored, kept.task_bytes // 16):
            return _by_column(kept, width)
        bands = _Bands.of(kept, rows, width, stored)
        zeros = Scatter(rows, np.zeros(width), np.zeros((width, width)))
        if not bands.starts[-1]:
            return zeros
        ranks = kept.map(_cells).regroup(bands.split, bands.rank)
        by_row = ranks.regroup(bands.split_by_row, partial(_as_rows, width))
        scatter = by_row.aggregate(Scatter.of, Scatter.merge)
        return scatter.merge(replace(zeros, rows=rows - scatter.rows))  # Rows of zeros have no cell.


def _size(block: Rows) -> tuple[int, int, int]:
    return block.matrix.rows, stored_count(block.matrix), block.matrix.width


def _by_column(data: Dataset[Rows], width: int) -> Scatter:
    blocks = data.map(lambda block: np.ascontiguousarray(block.matrix.to_dense().T)).collect()

    def rank(slot: int) -> Array:
        return _mean_ranks(*rising_order(np.concatenate([block[slot] for block in blocks])))

    columns = data.tasks(rank, range(width)).collect()
    return Scatter.of(Matrix(len(columns[0]), (Dense(columns),)))


def _cells(block: Rows) -> _Cells:
    sparse = block.matrix.to_sparse().without_zeros()
    cells = sparse.indices.astype(np.complex128)
    cells.imag = sparse.values
    return _Cells(block.keys[sparse.entry_rows()], cells)


def _band_of(cuts: Array, cells: Array) -> Array:
    """An odd band is the cells that equal a cut, so any value that is very common has a band to itself."""
    below = np.searchsorted(cuts, cells)
    return 2 * below + (np.append(cuts, np.nan)[below] == cells)


@dataclass(frozen=True)
class _Bands:
    cuts: Array
    starts: Array  # how many cells come before each band
    zero_places: Array  # how many come before each slot's zeros
    zeros: Array  # how many zeros each slot has
    shares: int  # how many tasks share the rows

    @staticmethod
    def of(data: Dataset[Rows], rows: int, width: int, stored: int) -> "_Bands":
        size, cuts = max(data.task_bytes // _BYTES_PER_CELL, 1), np.empty(0, np.complex128)

        def sample(found: _Cells) -> Array:
            draw = uniform(found.keys + found.cells.real.astype(np.uint64) * np.uint64(1 << 40), 0, "ranks")
            return found.cells[draw < _SAMPLES_PER_BAND / size]

        def count(found: _Cells) -> Array:
            signs = 2 * found.cells.real.astype(np.intp) + (found.cells.imag > 0)
            by_band = np.bincount(_band_of(cuts, found.cells), minlength=2 * len(cuts) + 1)
            return np.append(np.bincount(signs, minlength=2 * width), by_band)

        if stored > size:
            cuts = np.unique(np.sort(data.map(_cells).aggregate(sample, np.append))[::_SAMPLES_PER_BAND])
        by_sign, by_band = np.split(data.map(_cells).aggregate(count, add), [2 * width])
        zeros = rows - by_sign[::2] - by_sign[1::2]
        return _Bands(cuts, np.append(0, by_band.cumsum()), by_sign.cumsum()[::2], zeros, stored // size + 1)

    def _share_of(self, keys: Array) -> Array:
        return (draws(keys, 0, "shares") % np.uint64(self.shares)).astype(np.intp)

    def split(self, found: _Cells) -> Iterator[tuple[int, _Cells]]:
        """Equal cells need no sorting, so their band is spread over tasks."""
        bands = _band_of(self.cuts, found.cells)
        return _grouped(found, bands * self.shares + bands % 2 * self._share_of(found.keys))

    def split_by_row(self, found: _Cells) -> Iterator[tuple[int, _Cells]]:
        return _grouped(found, self._share_of(found.keys))

    def rank(self, key: int, parts: list[_Cells]) -> _Cells:
        (keys, cells), band = map(np.concatenate, zip(*parts)), key // self.shares
        slots, (low, high) = cells.real.astype(np.intp), self.starts[band : band + 2]
        if band % 2:
            ranks = (high - low) / 2
        else:
            order = _by_group(slots, rising_order(cells.imag)[0])
            ranks = _mean_ranks(order, cells[order])
        cells.imag = low + ranks - self.zero_places[slots] + np.sign(cells.imag) * self.zeros[slots] / 2
        return _Cells(keys, cells)


def _by_group(groups: Array, order: Array) -> Array:
    """The order, stably sorted by group. Narrow integers get NumPy's radix sort."""
    narrow = groups.astype(np.min_scalar_type(groups.max(initial=0)))
    return order[narrow[order].argsort(kind="stable")]


def _grouped(found: _Cells, groups: Array) -> Iterator[tuple[int, _Cells]]:
    keys, codes = distinct(groups)
    order = _by_group(codes, np.arange(len(codes)))
    for key, chosen in zip(keys.tolist(), np.split(order, np.bincount(codes).cumsum()[:-1])):
        yield key, _Cells(found.keys[chosen], found.cells[chosen])


def _as_rows(width: int, key: int, parts: list[_Cells]) -> Matrix:
    keys, cells = map(np.concatenate, zip(*parts))
    rows, slots = distinct(keys.view(np.int64))[1], cells.real.astype(np.int32)
    order, starts = np.argsort(rows * width + slots), np.append(0, np.bincount(rows).cumsum())
    return Matrix(len(starts) - 1, (Sparse(starts, slots[order], cells.imag[order], width),))


@kernel
def _mean_ranks(order: Array, ordered: Array) -> Array:
    """The middle of each value's run in `ordered`, where the first place spans 0 to 1."""
    ranks, start = np.empty(len(order)), 0
    for stop in range(1, len(order) + 1):
        if stop == len(order) or ordered[np.uint64(stop)] != ordered[np.uint64(stop - 1)]:
            rank = (start + stop) / 2
            while start < stop:
                ranks[np.uint64(order[np.uint64(start)])] = rank
                start += 1
    return ranks
