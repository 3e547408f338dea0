"""Walk one row down many trees, a level at a time, so that no step waits for the one before."""

import numpy as np

from firesteel.algorithms.trees.kernels import at, inner
from firesteel.algorithms.trees.predict import Walker, code_of, exceeds, following
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


def packed(walker: Walker) -> Array:
    """Each step in one word, so that three times as many fit the cache. Empty where that cannot be.

    From the top: half of the threshold's code, the left child, and the column in as few bits as it needs.
    """
    steps, shift = walker.steps, len(walker.slots).bit_length()
    if len(walker.bits) > 1 or len(steps) << shift > 1 << 32:
        return np.empty(0, np.int64)
    return (
        (steps["cut"] - steps["limit"]) >> 32 << 32
        | steps["left"].astype(np.int64) << shift
        | steps["column"]
    )


def levels(steps: Array, roots: Array, most: int) -> int:
    """How many steps the longest walk takes."""
    places = roots
    for level in range(most):
        lefts = steps["left"][places]
        if not len(lefts := lefts[lefts != places]):
            return level
        places = np.concatenate([lefts, lefts + 1])
    return most


@inner
def _by_words(words: Array, shift: int, steps: Array, codes: Array, places: Array) -> int:
    """Move down one level in each tree. Returns 0 if all were in leaves already."""
    moved, columns = at(0), (at(1) << shift) - at(1)
    for tree in range(len(places)):
        place = places[tree]
        word = words[place]
        code = codes[at(word) & columns]
        after = at(np.uint32(word)) >> shift
        if (code ^ word) >> 32:
            after += at(code > word)
        else:  # The value is so near the threshold that the other half decides.
            after += at(exceeds(steps[place], code))
        places[tree] = after
        moved |= after ^ place
    return int(moved)


@inner
def _by_steps(steps: Array, bits: Array, codes: Array, places: Array) -> int:
    moved = at(0)
    for tree in range(len(places)):
        place = places[tree]
        step = steps[place]
        places[tree] = after = following(step, bits, codes[step.column])
        moved |= after ^ place
    return int(moved)


@kernel(_nrt=False, nogil=False)  # Waiting to get the GIL back would take far longer than this does.
def walk_row(
    words: Array,
    steps: Array,
    bits: Array,
    categorical: Array,
    roots: Array,
    depth: int,
    values: Array,
    sources: Array,
    first: int,
    memory: Array,
) -> None:
    """One row down all trees at once, whose column `j` is `memory[sources[j]]`.

    From `first` on, `memory` gets the sums of `values`, each tree's last node, and each column's code.
    """
    sums, ends = memory[first : first + values.shape[1]], memory[first + values.shape[1] :]
    places, codes = ends[: len(roots)].view(np.uint64), ends[len(roots) :].view(np.int64)
    is_packed, shift = len(words) > 0, at(0)
    for column in range(len(sources)):
        value = memory[at(sources[column])]
        codes[column] = code_of(value, categorical[column])
        is_packed &= value == value  # A word does not say which way NaN goes.
    while at(len(sources)) >> shift:
        shift += at(1)
    for tree in range(len(roots)):
        places[tree] = roots[tree]
    for _ in range(depth):
        if not (
            _by_words(words, shift, steps, codes, places)
            if is_packed
            else _by_steps(steps, bits, codes, places)
        ):
            break
    for index in range(len(sums)):
        total = 0.0
        for tree in range(len(roots)):
            total += values[places[tree], index]
        sums[index] = total
    for tree in range(len(roots)):
        ends[tree] = places[tree]
