"""Histograms of large nodes in regression, at one addition for several features.

Features that lie side by side in a word are read as one number, which indexes their joint histogram. That is
then folded into each feature's own. This module imports Numba, so import it late.
"""

from typing import NamedTuple

import numpy as np

from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.histogram import Picks
from firesteel.algorithms.trees.kernels import at, inner
from firesteel.core.arrays import Array
from firesteel.core.lanes.instructions import prefetch
from firesteel.core.lanes.pairs import add_two, move_pairs

_CELLS = 1024  # of a joint histogram, so that those of all lanes fit the fastest cache
_LANES = 2
_STRIDE = 96  # rows between prefetches
_FIRST, _STOP, _SHIFT, _CELLS_OF = range(4)


class Joint(NamedTuple):
    """Room for one thread."""

    cells: Array  # a joint histogram for each lane, all zero between uses
    runs: Array  # by run of features: its span of the picked ones, and its shift and cells
    rows: Array  # the node's rows that count
    words: Array  # one word of each
    pairs: Array  # their weights and sums, in turn; then their counts and zeros

    @staticmethod
    def room(bins: Bins, rows: int) -> "Joint":
        packed = bins.features[bins.features["word"] >= 0]
        size = _LANES * 2 * max(_CELLS, int(packed["mask"].max(initial=0)) + 1)
        cells = np.zeros(size + 8)
        cells = cells[-cells.ctypes.data // 8 % 8 :][:size]  # Eight numbers should not straddle cache lines.
        runs = np.empty((len(packed) + _LANES, 4), np.int64)
        return Joint(
            cells, runs, np.empty(rows, np.uint32), np.empty(rows, np.int64), np.empty((2, 2 * rows))
        )


@inner
def fill_joint(
    by_word: Array,
    features: Array,
    amounts: Array,
    all_rows: Array,
    weighted: bool,
    picks: Picks,
    joint: Joint,
    sums: Array,
) -> bool:
    """Add the rows to the picked features that are packed. Returns whether there are others."""
    size, runs, words, pairs = 0, joint.runs, joint.words, joint.pairs
    for row in all_rows:
        joint.rows[at(size)], count = row, amounts[row, 2]
        pairs[0, at(2 * size)], pairs[0, at(2 * size + 1)] = amounts[row, 0], amounts[row, 1]
        if weighted:
            pairs[1, at(2 * size)], pairs[1, at(2 * size + 1)] = count, 0.0
        size += count > 0
    total, others = _find_runs(features, picks, min(_CELLS, size), runs)
    coming, ahead = words, size
    first, held, room = 0, -1, len(joint.cells) // _LANES
    while first < total and size:
        word, lanes = features[picks.packed[runs[first, _FIRST]]].word, 1
        while lanes < min(_LANES, total - first):
            if features[picks.packed[runs[first + lanes, _FIRST]]].word != word:
                break
            lanes += 1
        if word != held:
            held, words = word, by_word[word]
            if size < len(words):
                for index in range(size):
                    joint.words[index] = words[joint.rows[index]]
                words = joint.words
            coming, ahead = by_word[min(word + 1, len(by_word) - 1)], size * (word + 1 == len(by_word))
        for term in range(1 + weighted):
            for start in range(0, size, _STRIDE):
                # The next word of the rows comes from memory meanwhile, which takes about three passes.
                for index in range(ahead, min(ahead + _STRIDE // 3, size)):
                    prefetch(coming, np.int64(joint.rows[at(index)]))
                ahead += _STRIDE // 3
                stop = min(start + _STRIDE, size)
                _add_lanes(words, pairs[term], start, stop, runs[first:], lanes, room, joint.cells)
            for lane in range(lanes):
                run = runs[first + lane]
                for position in range(run[_STOP] - 1, run[_FIRST] - 1, -1):
                    slot = picks.packed[position]
                    feature, own = features[slot], sums[picks.places[slot] + 2 * term :]
                    step = 2 << feature.shift - run[_SHIFT]
                    _fold(joint.cells, lane * room, step, feature.size, 2 + weighted, term == 0, own)
        first += lanes
    return others


@inner
def _find_runs(features: Array, picks: Picks, most: int, runs: Array) -> tuple[int, bool]:
    """List the picked features that are packed, and group neighbours into runs of at most so many cells."""
    count = total = 0
    others, word = False, -1
    for slot in range(len(features)):
        feature = features[slot]
        if picks.places[slot] < 0 or feature.word < 0:
            others |= picks.places[slot] >= 0 and feature.size > 1
            continue
        run, cells = runs[max(total - 1, 0)], feature.mask + 1
        adjacent = feature.word == word and 1 << feature.shift - run[_SHIFT] == run[_CELLS_OF]
        if not (adjacent and run[_CELLS_OF] * cells <= most):
            run, word, total = runs[total], feature.word, total + 1
            run[_FIRST], run[_SHIFT], run[_CELLS_OF] = count, feature.shift, 1
        picks.packed[count], count = slot, count + 1
        run[_STOP], run[_CELLS_OF] = count, run[_CELLS_OF] * cells
    return total, others


@inner
def _add_lanes(
    words: Array, pairs: Array, start: int, stop: int, runs: Array, lanes: int, room: int, cells: Array
) -> None:
    """Two runs at once, so that an addition need not wait for the last one to the same cell."""
    shift0, mask0 = runs[0, _SHIFT] & 63, runs[0, _CELLS_OF] - 1
    shift1, mask1, second = runs[1, _SHIFT] & 63, runs[1, _CELLS_OF] - 1, cells[room:]
    for index in range(start, stop):
        word, weight, value = words[at(index)], pairs[at(2 * index)], pairs[at(2 * index + 1)]
        add_two(cells, 2 * (word >> shift0 & mask0), weight, value)
        if lanes > 1:
            add_two(second, 2 * (word >> shift1 & mask1), weight, value)


@inner
def _fold(cells: Array, start: int, step: int, bins: int, cell: int, both: bool, sums: Array) -> None:
    """Sum the top feature's bins, of `step` numbers each. That leaves the others' histogram, or zeros."""
    for index in range(bins):
        source = start + index * step
        if step >= 8:
            weight, value = move_pairs(cells, source, start, step)
        else:
            weight, value = cells[at(source)], cells[at(source + 1)]
            cells[at(source)] = cells[at(source + 1)] = 0.0
            if step == 4:
                more, rest = cells[at(source + 2)], cells[at(source + 3)]
                cells[at(source + 2)] = cells[at(source + 3)] = 0.0
                add_two(cells, start, weight, value)
                add_two(cells, start + 2, more, rest)
                weight, value = weight + more, value + rest
        sums[at(index * cell)] = weight
        if both:
            sums[at(index * cell + 1)] = value
