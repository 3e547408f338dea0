"""Where each feature may be cut, and where a packed row keeps its bin."""

import operator
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.trees.cells import Cells
from firesteel.algorithms.trees.kernels import outer
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.random import uniform
from firesteel.core.threads import parallel_map

# How a feature is split: at a threshold, along a ranking of its categories, or by trying every subset.
THRESHOLD, RANKING, SUBSETS = range(3)

FEATURE = np.dtype(
    [
        ("kind", "i4"),
        ("size", "i4"),  # the number of bins
        ("word", "i4"),  # which of a row's words holds the bin, or -1 if the feature stays sparse
        ("shift", "i4"),
        ("mask", "i4"),
        ("default", "i4"),  # of a sparse feature: the bin of the rows without an entry
        ("first", "i4"),  # where its thresholds start
        ("missing", "i4"),  # 1 if its last bin holds NaN
    ]
)

_SAMPLE_ROWS = 10_000
_ENTRY_BITS = 128  # a sparse entry is kept twice, by row and by column


class Bins(NamedTuple):
    """The lowest bits of a row's first word, `label_mask`, hold its class."""

    features: Array
    thresholds: Array
    words: int
    label_mask: int


def find_bins(
    data: Dataset[Examples],
    rows: int,
    classes: int,
    categories: Mapping[int, int],
    gappy: Array,
    max_bins: int,
    seed: int,
) -> Bins:
    """One pass, which samples the rows unless they are few. The `gappy` slots get a bin for NaN."""
    max_bins = min(max_bins, rows)
    share = max(max_bins**2, _SAMPLE_ROWS) / rows

    def sample(block: Examples) -> list[Examples]:
        kept = np.flatnonzero(uniform(block.keys, seed, "tree bins") < share)
        weights = np.ones(len(kept)) if block.weights is None else block.weights[kept]
        return [Examples(block.features.take(kept), block.labels[kept], weights, block.keys[kept])]

    blocks = [block for block in data.aggregate(sample, operator.iadd) if len(block.keys)]
    features: Array = np.zeros(blocks[0].features.width, FEATURE)
    features["missing"][gappy] = 1
    thresholds, density = _find_thresholds(blocks, max_bins, features)
    slots, sizes = np.array([*categories], np.int64), np.array([*categories.values()], np.int64)
    slots, sizes = slots[sizes > 1], sizes[sizes > 1]
    few = (classes > 2) & (sizes <= (max_bins // 2 + 1).bit_length())
    features["kind"][slots], features["size"][slots] = np.where(few, SUBSETS, RANKING), sizes
    features["default"][slots] = 0
    features["size"] += features["missing"]
    label_bits = max(classes - 1, 0).bit_length()
    return Bins(features, thresholds, _pack(features, density, label_bits), (1 << label_bits) - 1)


def _pack(features: Array, density: Array, used: int) -> int:
    """Give bits to each feature that takes less room that way. Returns the words in a row."""
    bits = np.ceil(np.log2(features["size"])).astype(np.int64)
    packed = np.flatnonzero((bits > 0) & (bits <= density * _ENTRY_BITS))
    word, words, shifts = 0, [], []
    for needed in bits[packed].tolist():
        if used + needed > 64:
            word, used = word + 1, 0
        words.append(word)
        shifts.append(used)
        used += needed
    features["word"] = -1
    features["word"][packed], features["shift"][packed] = words, shifts
    features["mask"] = (1 << bits) - 1
    return word + 1


def _find_thresholds(blocks: list[Examples], max_bins: int, features: Array) -> tuple[Array, Array]:
    """Sets `size`, `first` and `default`. Returns the thresholds, and each slot's share of stored cells."""
    matrices = [block.features for block in blocks]
    parts = [Cells.of(matrix) for matrix in matrices]
    if any(not np.array_equal(part.dense_slots, parts[0].dense_slots) for part in parts):
        parts = [Cells.compressed(matrix) for matrix in matrices]
    weights = np.concatenate([block.weights for block in blocks])
    rows, dense_slots, absent = len(weights), parts[0].dense_slots, parts[0].absent()

    def cut(slots: Array, counts: Array, values: Array, shares: Array) -> tuple[Array, Array, Array]:
        found, sizes = np.empty(np.minimum(counts, max_bins).sum()), np.empty(len(slots), np.int64)
        room = np.empty((2, rows + 1))
        limits = max_bins - features["missing"][slots].astype(np.int64) * (2 < max_bins < rows)
        _cut(counts, values, shares, absent[slots], rows, weights.sum(), limits, room, found, sizes)
        return slots, sizes, found[: sizes.sum()]

    def cut_dense(start: int) -> tuple[Array, Array, Array]:
        slots = dense_slots[span := slice(start, start + 16)]
        pieces = [(p.columns()[span] - p.centre[slots, None]) * p.scale[slots, None] for p in parts]
        values = np.ascontiguousarray(np.concatenate(pieces, axis=1))
        even = weights.min() == weights.max()
        shares = np.tile(weights, len(slots)) if even else weights[values.argsort()].ravel()
        values.sort()
        return cut(slots, np.full(len(slots), rows, np.int64), values.ravel(), shares)

    slots = np.concatenate([part.slots for part in parts])
    values = np.concatenate([(p.values - p.centre[p.slots]) * p.scale[p.slots] for p in parts])
    shares = np.repeat(weights, np.concatenate([np.diff(part.starts) for part in parts]))
    order, counts = np.lexsort((values, slots)), np.bincount(slots, minlength=len(features))
    stored = np.flatnonzero(counts)
    results = [cut(stored, counts[stored], values[order], shares[order])]
    results += parallel_map(cut_dense, range(0, len(dense_slots), 16))
    slots, sizes, thresholds = map(np.concatenate, zip(*results))
    features["size"] = 1
    features["size"][slots], features["first"][slots] = sizes + 1, np.cumsum(sizes) - sizes
    owners = np.repeat(slots, sizes)
    features["default"] = np.bincount(owners[thresholds < absent[owners]], minlength=len(features))
    counts[dense_slots] = rows
    return thresholds, counts / rows


@outer
def _cut(
    counts: Array,
    values: Array,
    weights: Array,
    absent: Array,
    rows: int,
    weight_of_all: float,
    limits: Array,
    room: Array,
    thresholds: Array,
    sizes: Array,
) -> None:
    """Each feature has `counts` sorted values. Cut between all of them, or else into equal weights."""
    start = found = 0
    for feature in range(len(counts)):
        stop, max_bins = start + counts[feature], limits[feature]
        total = unstored = weight_of_all
        for entry in range(start, stop):
            unstored -= weights[entry]
        pending, distinct = counts[feature] < rows, 0
        while start < stop or pending:
            if pending and (start == stop or absent[feature] <= values[start]):
                value, weight, pending = absent[feature], unstored, False
            else:
                value, weight = values[start], weights[start]
                start += 1
            if np.isnan(value):
                total -= weight
            elif distinct and room[0, distinct - 1] == value:
                room[1, distinct - 1] += weight
            else:
                room[0, distinct], room[1, distinct] = value, weight
                distinct += 1
        size, passed, target = 0, 0.0, total / max_bins
        for index in range(distinct - 1):
            passed += room[1, index]
            nearest = abs(passed - target) < abs(passed + room[1, index + 1] - target)
            if (nearest or distinct <= max_bins) and size < max_bins - 1:
                low, high = room[0, index], room[0, index + 1]
                middle = low / 2 + high / 2
                thresholds[found + size] = middle if middle < high else low
                size += 1
                target += total / max_bins
        sizes[feature] = size
        found += size
