"""Statistics of each slot within each group of rows. The work on a sparse block follows its non-zeros."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.tallies import (
    GAPS,
    HIGHEST,
    LOWEST,
    ROWS,
    SQUARED_GAPS,
    WEIGHT,
    tally_absent,
    tally_dense,
    tally_sparse,
)
from firesteel.core.arrays import Array
from firesteel.core.groups import Dense
from firesteel.core.matrix import Matrix

# Asking for MEAN gives SPREAD too: the weighted sum of squared distances from the mean.
MEAN, SPREAD = -1, -2

_JOINS: dict[int, np.ufunc] = {LOWEST: np.fmin, HIGHEST: np.fmax}  # As in Spark, these pass over NaN.


@dataclass(frozen=True)
class Profile:
    """Each array has a row for each of `groups`. Rows of weight zero are left out beforehand."""

    groups: Array
    rows: Array
    weight: Array
    squared_weight: Array
    cells: dict[int, Array]

    @staticmethod
    def empty(groups: int, width: int, wanted: Collection[int]) -> "Profile":
        wanted = {*wanted, SPREAD} if MEAN in wanted else wanted
        cells = {kind: np.full((groups, width), np.nan if kind in _JOINS else 0.0) for kind in wanted}
        return Profile(
            np.arange(groups), np.zeros(groups, np.int64), np.zeros(groups), np.zeros(groups), cells
        )

    @staticmethod
    def of(matrix: Matrix, weights: Array | None, groups: Array, wanted: Collection[int]) -> "Profile":
        """Of the groups that occur in one block."""
        rows = np.bincount(groups)
        present = np.flatnonzero(rows)
        groups = groups if len(present) == len(rows) else (np.cumsum(rows > 0) - 1)[groups]
        each = np.ones(matrix.rows) if weights is None else weights
        sums = [rows[present].astype(float), rows[present].astype(float)]
        if weights is not None:
            sums = [np.bincount(groups, weights), np.bincount(groups, weights**2)]
        profile = Profile(present, rows[present], sums[0], sums[1], {})
        kinds = [kind for kind in wanted if kind != MEAN]
        if MEAN in wanted and len(present) == 1:
            moments = Moments.of(matrix, weights)
            profile.cells.update({MEAN: moments.mean[None], SPREAD: moments.squares[None]})
        elif MEAN in wanted:
            kinds += [GAPS, SQUARED_GAPS]
        if kinds:
            with np.errstate(invalid="ignore", over="ignore"):
                profile._tally(matrix, each, groups, kinds)
        return profile

    def _tally(self, matrix: Matrix, weights: Array, groups: Array, kinds: list[int]) -> None:
        firsts = np.full(len(self.groups), matrix.rows)
        if GAPS in kinds:
            np.minimum.at(firsts, groups, np.arange(matrix.rows))
        origin = matrix.take(firsts).to_dense() if GAPS in kinds else np.zeros((len(firsts), matrix.width))
        parts = [self._part(part, weights, groups, kinds, origin[:, span]) for part, span in _parts(matrix)]
        self.cells.update(zip(kinds, parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)))
        if GAPS in kinds:
            gaps, squares = self.cells.pop(GAPS), self.cells.pop(SQUARED_GAPS)
            offset = gaps / self.weight[:, None]
            self.cells.update({MEAN: origin + offset, SPREAD: np.maximum(squares - offset * gaps, 0.0)})

    def _part(self, part: Matrix, weights: Array, groups: Array, kinds: list[int], origin: Array) -> Array:
        [stored] = part.groups
        tallied = kinds if isinstance(stored, Dense) else [*kinds, ROWS, WEIGHT]
        out = np.zeros((len(tallied), len(self.groups), part.width))
        out[[kind in _JOINS for kind in tallied]] = np.nan
        arguments = (np.array(tallied), np.ascontiguousarray(origin), out)
        if isinstance(stored, Dense):
            cells = part.to_dense()
            if len(self.groups) > 1:  # NumPy sorts narrow integers by counting.
                order = np.argsort(groups.astype(np.min_scalar_type(len(self.groups))), kind="stable")
                cells, weights = cells.take(order, 0), weights[order]
            tally_dense(np.ascontiguousarray(cells), weights, self.rows, *arguments)
            return out
        sparse = stored.sparse()
        centre = np.zeros(part.width) if part.centre is None else part.centre
        scale = np.ones(part.width) if part.scale is None else part.scale
        values = sparse.values
        if part.centre is not None or part.scale is not None:
            values = (values - centre[sparse.indices]) * scale[sparse.indices]
        tally_sparse(sparse.starts, sparse.indices, values, weights, groups, *arguments)
        tally_absent((0.0 - centre) * scale + 0.0, self.rows, self.weight, *arguments)
        return out[:-2]

    def absorb(self, other: "Profile") -> None:
        """Add a block's profile to this one, which has every group."""
        at = slice(None) if len(other.groups) == len(self.groups) else other.groups
        with np.errstate(invalid="ignore", over="ignore"):
            for kind, cells in other.cells.items():
                if kind != MEAN:
                    self.cells[kind][at] = _JOINS.get(kind, np.add)(self.cells[kind][at], cells)
            if MEAN in other.cells:
                gap, weight = other.cells[MEAN] - self.cells[MEAN][at], self.weight[at]
                share = other.weight / (weight + other.weight)
                self.cells[SPREAD][at] += gap * (gap * (weight * share)[:, None])
                self.cells[MEAN][at] += gap * share[:, None]
        self.rows[at] += other.rows
        self.weight[at] += other.weight
        self.squared_weight[at] += other.squared_weight

    @property
    def variance(self) -> Array:
        """Unbiased, with weights read as reliabilities. It is 0 for a single row."""
        freedom = np.where(self.rows > 1, self.weight - self.squared_weight / self.weight, 0.0)[:, None]
        return np.divide(
            self.cells[SPREAD], freedom, out=np.zeros_like(self.cells[SPREAD]), where=freedom > 0
        )


def _parts(matrix: Matrix) -> Iterator[tuple[Matrix, slice]]:
    for group, span in matrix.spans():
        centre, scale = (None if each is None else each[span] for each in (matrix.centre, matrix.scale))
        yield Matrix(matrix.rows, (group,), centre, scale), span
