"""What the first pass learns, and the scaling of the features that follows from it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.moments import Moments
from firesteel.core.arrays import Array
from firesteel.core.groups import Dense, OneHot
from firesteel.core.matrix import Matrix

_FULL = 0.25  # A slot that this share of the rows fill is faster as a dense column.
_RARE = 0.025  # A class with less than this share needs larger samples.


class Scaling(NamedTuple):
    """The solver's feature `j` is `(x[slots[j]] - centre[j]) * scale[j]`. Slots that say nothing are absent.

    The first `full` are packed densely, and only they can have a centre.
    """

    slots: Array
    full: int
    centre: Array
    scale: Array


@dataclass(frozen=True)
class Census:
    rows: int  # of positive weight
    features: Moments
    filled: Array  # the weight of the rows in which each slot is not zero
    labels: Moments
    class_weights: Array  # empty for a regression

    @staticmethod
    def of(block: Examples, classes: bool) -> "Census":
        counts = np.bincount(block.labels.astype(np.intp), block.weights) if classes else np.zeros(0)
        return Census(
            block.features.rows if block.weights is None else int(np.count_nonzero(block.weights)),
            Moments.of(block.features, block.weights),
            _filled(block.features, block.weights),
            Moments.of(Matrix.from_dense(block.labels[:, None]), block.weights),
            counts.astype(np.float64),
        )

    def merge(self, other: "Census") -> "Census":
        short, long = sorted((self.class_weights, other.class_weights), key=len)
        return Census(
            self.rows + other.rows,
            self.features.merge(other.features),
            self.filled + other.filled,
            self.labels.merge(other.labels),
            long + np.pad(short, (0, len(long) - len(short))),
        )

    @property
    def weight(self) -> float:
        return self.labels.weight

    @property
    def even_rows(self) -> float:
        """As many evenly weighted rows would tell as much."""
        squared = self.labels.squared_weight
        return min(self.rows, self.weight / squared * self.weight) if 0 < squared < np.inf else 1.0

    @property
    def telling_rows(self) -> float:
        """The same, of balanced classes. In a regression, a minority of the rows has most of the loss."""
        if not len(shares := self.class_weights[self.class_weights > 0] / self.weight):
            return self.even_rows / 3
        return self.even_rows * min(1.0, 2 - 2 * shares.max(), shares.min() / _RARE)

    def share_within(self, size: int) -> float:
        """The share of the packed rows that takes at most `size` bytes."""
        shares = self.filled / self.weight
        return min(1.0, size / (self.rows * (32 + float(np.where(shares >= _FULL, 4, 8 * shares).sum()))))

    def scaling(self, centred: bool, scaled: bool, finest: float) -> Scaling:
        """Gives each slot's values a mean square of one, leaving out the zeros of a sparse slot.

        A spread counts as at least `finest` of the mean.
        """
        mean, share = self.features.mean, self.filled / self.weight
        spread, full = np.sqrt(self.features.squares / self.weight), share >= _FULL
        sizes = np.hypot(mean, spread) / np.sqrt(np.where(share > 0, share, np.inf))
        # Were a nearly constant slot blown up, undoing its centring would cancel every digit of a score.
        sizes = np.where(full & centred, np.maximum(spread, finest * abs(mean) * (spread > 0)), sizes)
        live = sizes > 1e-150
        slots = np.concatenate([np.flatnonzero(live & full), np.flatnonzero(live & ~full)])
        scale = 1 / sizes[slots] if scaled else np.ones(len(slots))
        return Scaling(slots, int((live & full).sum()), np.where(full & centred, mean, 0.0)[slots], scale)


def _filled(matrix: Matrix, weights: Array | None) -> Array:
    filled = np.zeros(matrix.width)
    for group, span in matrix.applied().spans():
        if isinstance(group, OneHot):
            filled[span] = np.bincount(group.codes, weights, group.width + 1)[:-1]
        elif not isinstance(group, Dense):
            shares = (group.values != 0) * (1.0 if weights is None else weights[group.entry_rows()])
            filled[span] = np.bincount(group.indices, shares, group.width)
        elif group.by_column:
            marks = (column != 0 for column in group.columns)
            filled[span] = [np.count_nonzero(each) if weights is None else weights @ each for each in marks]
        else:
            stored = np.asarray(group.columns) != 0
            filled[span] = stored.sum(axis=1, dtype=np.int32) if weights is None else stored @ weights
    return filled
