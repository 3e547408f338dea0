"""A block of scaled examples in float32, ready for many passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.networks.census import Scaling
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse


@dataclass(frozen=True)
class Rows:
    """The full features are in `dense`. The others are compressed rows, whose `starts` need not be from 0."""

    dense: Array
    starts: Array
    slots: Array
    values: Array
    labels: Array
    weights: Array | None  # positive, and near 1 on average
    keys: Array

    @staticmethod
    def of(block: Examples, scaling: Scaling, mean_weight: float) -> "Rows | None":
        if block.weights is not None and not block.weights.all():
            if not len(kept := np.flatnonzero(block.weights)):
                return None
            block = Examples(
                block.features.take(kept), block.labels[kept], block.weights[kept], block.keys[kept]
            )
        matrix, full = replace(block.features, layout="sparse"), scaling.full
        dense = matrix if full == matrix.width else matrix.select(scaling.slots[:full])
        dense = dense.rescaled(scaling.centre[:full], scaling.scale[:full])
        entries = Sparse.from_dense(np.empty((matrix.rows, 0)))
        if full < len(scaling.slots):
            rest = matrix.select(scaling.slots[full:]).rescaled(None, scaling.scale[full:])
            entries = rest.to_sparse().without_zeros()
        return Rows(
            dense.to_dense().astype(np.float32) if full else np.empty((matrix.rows, 0), np.float32),
            entries.starts.astype(np.uint32),
            (entries.indices + full).astype(np.uint32),
            entries.values.astype(np.float32),
            np.ascontiguousarray(block.labels),
            None if block.weights is None else block.weights / mean_weight,
            block.keys,
        )

    @staticmethod
    def joined(parts: Sequence["Rows"]) -> "Rows":
        def column(name: str) -> Array:
            return np.concatenate([getattr(part, name) for part in parts])

        starts = _starts(np.concatenate([np.diff(part.starts) for part in parts]))
        weights = None if parts[0].weights is None else column("weights")
        cells = column("dense"), starts, column("slots"), column("values")
        return Rows(*cells, column("labels"), weights, column("keys"))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def entries(self) -> tuple[Array, Array, Array]:
        return self.starts, self.slots, self.values

    @property
    def cells(self) -> int:
        return self.dense.size + int(self.starts[-1] - self.starts[0])

    @property
    def weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    def where(self, marked: Array) -> "Rows":
        rows = np.flatnonzero(marked)
        firsts = self.starts[rows]
        starts = _starts(counts := self.starts[rows + 1] - firsts)
        kept = np.repeat(firsts.astype(np.intp) - starts[:-1], counts) + np.arange(starts[-1])
        cells = self.dense.take(rows, axis=0), starts, self.slots.take(kept), self.values.take(kept)
        weights = None if self.weights is None else self.weights[rows]
        return Rows(*cells, self.labels[rows], weights, self.keys[rows])

    def pieces(self, count: int) -> Iterator["Rows"]:
        """Even runs of rows, which share this block's memory."""
        count = max(1, min(count, len(self)))
        for low, high in pairwise(len(self) * index // count for index in range(count + 1)):
            cells = self.dense[low:high], self.starts[low : high + 1], self.slots, self.values
            weights = None if self.weights is None else self.weights[low:high]
            yield Rows(*cells, self.labels[low:high], weights, self.keys[low:high])


def _starts(counts: Array) -> Array:
    starts = np.zeros(len(counts) + 1, np.uint32)
    np.cumsum(counts, out=starts[1:])
    return starts
