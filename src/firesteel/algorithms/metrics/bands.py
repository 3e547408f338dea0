"""Both classes' scores in order: on the driver if they fit there, or else cut into bands across tasks."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from firesteel.algorithms.metrics.outcomes import Outcomes
from firesteel.algorithms.statistics.ordering import rising_order
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel

R = TypeVar("R")

_BYTES_PER_SCORE = 32  # a value and a weight, with as much again for scores not yet folded
_SAMPLES_PER_BAND = 64


@dataclass(frozen=True)
class Scores:
    """One class's distinct scores in rising order, and the weight of the rows that have each."""

    values: Array
    weights: Array

    def weight_from(self) -> Array:
        """The weight at or above each score, followed by a zero."""
        sums = np.zeros(len(self.values) + 1)
        np.cumsum(self.weights[::-1], out=sums[-2::-1])
        return sums


@dataclass(frozen=True)
class Band:
    """All the scores in one range, and each class's weight above that range."""

    positives: Scores
    negatives: Scores
    positives_above: float = 0.0
    negatives_above: float = 0.0
    share: float = 1.0  # one over the number of bands


def map_bands(data: Dataset[Outcomes], function: Callable[[Band], R]) -> list[R]:
    """`function` of each band, from the highest scores down. A label above 0 is positive.

    It takes one pass if the distinct scores fit one task's memory, and three if they do not.
    """
    limit = max(data.task_bytes // _BYTES_PER_SCORE, 1)
    heap = data.aggregate(partial(_Heap.of, limit, data.remote), _Heap.merge)
    if not heap.overflowed:
        return [function(Band(_in_order(heap.positives), _in_order(heap.negatives)))]
    rate = 2 * _SAMPLES_PER_BAND / limit  # Bands aim at half the limit, since the cuts come from a sample.
    with data.persist() as kept:
        sample = kept.aggregate(partial(_sample, rate), lambda a, b: np.concatenate([a, b]))
        cuts = np.unique(np.sort(sample)[:: min(_SAMPLES_PER_BAND, max(limit // 2, 1))])
        bands = kept.regroup(partial(_split, cuts), partial(_join, 1 / (len(cuts) + 1)))
        results = bands.map(lambda keyed: (keyed[0], function(keyed[1]))).collect()
    return [result for _, result in sorted(results, key=lambda keyed: -keyed[0])]


@dataclass(frozen=True)
class _Piece:
    """Some of one class's scores, in any order."""

    values: Array
    weights: Array | None


def _by_class(block: Outcomes) -> Iterator[_Piece]:
    weights = (None, None) if block.weights is None else _parted(block.weights, block.labels)
    return map(_Piece, _parted(block.predictions, block.labels), weights)


@kernel
def _parted(values: Array, labels: Array) -> tuple[Array, Array]:
    """The values of positive rows, and of the others. Each is written to both ends, which needs no branch."""
    out, front, back = np.empty(len(values)), 0, len(values) - 1
    for row in range(len(values)):
        out[np.uint64(front)] = out[np.uint64(back)] = values[row]
        front, back = front + (labels[row] > 0), back - (labels[row] <= 0)
    return out[:front], out[front:]


def _in_order(pieces: Sequence[_Piece | Scores]) -> Scores:
    values = np.concatenate([piece.values for piece in pieces])
    if all(piece.weights is None for piece in pieces):
        values.sort()  # far quicker than the argsort that weights need
        weights = None
    else:
        order, values = rising_order(values)
        weights = np.concatenate([np.ones(len(p.values)) if p.weights is None else p.weights for p in pieces])
        weights = weights.take(order)
    edges = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=edges[1:-1])
    if edges.all():
        return Scores(values, np.ones(len(values)) if weights is None else weights)
    starts = np.flatnonzero(edges)
    sums = np.diff(starts).astype(np.float64) if weights is None else np.add.reduceat(weights, starts[:-1])
    return Scores(values[starts[:-1]], sums)


@dataclass
class _Heap:
    """Scores piled up unsorted. Ties are folded only to make room, and if that fails the pile is dropped."""

    limit: int
    positives: list[_Piece | Scores]
    negatives: list[_Piece | Scores]
    size: int
    overflowed: bool = False

    @staticmethod
    def of(limit: int, remote: bool, block: Outcomes) -> "_Heap":
        positives, negatives = _by_class(block)
        heap = _Heap(limit, [positives], [negatives], len(block.labels))
        # Ties cost nothing to fold in an executor, and much to send.
        return heap._folded() if remote or heap.size > limit else heap

    def merge(self, other: "_Heap") -> "_Heap":
        if self.overflowed or other.overflowed:
            return self if self.overflowed else other
        self.positives += other.positives
        self.negatives += other.negatives
        self.size += other.size
        # Waiting for twice the limit keeps a nearly full heap from being sorted after every block.
        return self._folded() if self.size > 2 * self.limit else self

    def _folded(self) -> "_Heap":
        positives, negatives = _in_order(self.positives), _in_order(self.negatives)
        size = len(positives.values) + len(negatives.values)
        if size > self.limit:
            return _Heap(self.limit, [], [], 0, overflowed=True)
        return _Heap(self.limit, [positives], [negatives], size)


def _sample(rate: float, block: Outcomes) -> Array:
    scores = block.predictions
    random = np.random.default_rng(zlib.crc32(scores[:64].tobytes()))
    return scores[random.random(len(scores)) < rate]


def _split(cuts: Array, block: Outcomes) -> Iterator[tuple[int, Band]]:
    """The block's part of every band. Empty parts go too, because they carry the weight above."""
    positives, negatives = (_slices(_in_order([piece]), cuts) for piece in _by_class(block))
    for key, ((ones, ones_above), (zeros, zeros_above)) in enumerate(zip(positives, negatives)):
        yield key, Band(ones, zeros, ones_above, zeros_above)


def _slices(scores: Scores, cuts: Array) -> Iterator[tuple[Scores, float]]:
    edges, above = [0, *np.searchsorted(scores.values, cuts), len(scores.values)], scores.weight_from()
    for start, stop in pairwise(edges):
        yield Scores(scores.values[start:stop], scores.weights[start:stop]), float(above[stop])


def _join(share: float, key: int, parts: list[Band]) -> tuple[int, Band]:
    return key, Band(
        _in_order([part.positives for part in parts]),
        _in_order([part.negatives for part in parts]),
        sum(part.positives_above for part in parts),
        sum(part.negatives_above for part in parts),
        share,
    )
