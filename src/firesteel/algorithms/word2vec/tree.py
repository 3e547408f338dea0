"""The Huffman tree of a vocabulary. Predicting a word means choosing a side at each node on its path."""

from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel

GROUP = 4  # Training takes this many nodes of a path at once.


class Paths(NamedTuple):
    """Word `w` has the steps from `starts[w]`, `lengths[w]` of them, and then padding up to a whole group.

    A step is twice its node, plus 1 for the right side. Nodes count from 1, and padding is node 0.
    """

    starts: Array
    lengths: Array
    steps: Array

    @staticmethod
    def of(counts: Array) -> "Paths":
        """For counts that do not rise."""
        return Paths(*_paths(counts.astype(np.int64)))

    def uses(self, counts: Array) -> Array:
        """How often the text passes each word, and then each node."""
        nodes = np.bincount(self.steps >> 1, np.repeat(counts, np.diff(self.starts)), len(counts))
        return np.concatenate([counts, nodes])


@kernel
def _paths(counts: Array) -> tuple[Array, Array, Array]:
    words = len(counts)
    # The words come first, and then the nodes from the root down. The two lightest are joined each time.
    weights, above = np.zeros(2 * words, np.int64), np.zeros(2 * words, np.int32)
    word, waiting = words - 1, words - 1
    for node in range(words - 1, 0, -1):
        for side in range(2):
            if word >= 0 and (waiting == node or counts[word] < weights[waiting]):
                weights[node] += counts[word]
                above[word] = 2 * node + side
                word -= 1
            else:
                weights[node] += weights[waiting]
                above[words + waiting] = 2 * node + side
                waiting -= 1
    starts, lengths = np.zeros(words + 1, np.int64), np.zeros(words, np.int32)
    for word in range(words):
        step = above[word]
        while step:
            lengths[word] += 1
            step = above[words + step // 2]
        starts[word + 1] = starts[word] + (lengths[word] + GROUP - 1) // GROUP * GROUP
    steps = np.zeros(starts[words], np.int32)
    for word in range(words):
        step = above[word]
        for at in range(starts[word], starts[word] + lengths[word]):
            steps[at] = step
            step = above[words + step // 2]
    return starts, lengths, steps
