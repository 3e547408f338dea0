"""Walk one row down many trees, a level at a time, so that no step waits for the one before."""

import numpy as np

from firesteel.algorithms.trees.kernels import at
from firesteel.algorithms.trees.predict import Walker, code_of, exceeds, following
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

# Without sets of categories, a step fits 16 bytes, and half as many again fit the cache. `bits` goes unread.
_SMALL = np.dtype([("cut", "i8"), ("left", "u4"), ("column", "u2"), ("bits", "u1"), ("limit", "u1")])


def compact(walker: Walker) -> Array:
    """The steps, in the smallest form that holds them."""
    return (
        walker.steps.astype(_SMALL)
        if len(walker.bits) == 1 and len(walker.slots) <= 1 << 16
        else walker.steps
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


@kernel(_nrt=False, nogil=False)  # Waiting to get the GIL back would take far longer than this does.
def walk_row(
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
    for column in range(len(sources)):
        codes[column] = code_of(memory[at(sources[column])], categorical[column])
    for tree in range(len(roots)):
        places[tree] = roots[tree]
    for _ in range(depth):
        moved = at(0)
        for tree in range(len(roots)):
            place = places[tree]
            step = steps[place]
            code = codes[step.column]
            after = at(step.left) + at(exceeds(step, code)) if len(bits) == 1 else following(step, bits, code)
            places[tree] = after
            moved |= after ^ place
        if not moved:
            break
    for index in range(len(sums)):
        total = 0.0
        for tree in range(len(roots)):
            total += values[places[tree], index]
        sums[index] = total
    for tree in range(len(roots)):
        ends[tree] = places[tree]
