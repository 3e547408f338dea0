"""Trees as flat arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array

NODE = np.dtype(
    [
        ("feature", "i4"),  # -1 in a leaf
        ("left", "i4"),  # the right child follows it
        ("cut", "i4"),  # while training: the last bin that goes left, or -1 if categories do
        ("arity", "i4"),  # the feature's number of categories, or 0 if it has a threshold
        ("first", "i8"),  # where the left categories start
        ("size", "i4"),  # and how many they are
        ("missing_left", "i4"),  # whether NaN goes left of the threshold. Otherwise it goes as in Spark.
        ("threshold", "f8"),
        ("gain", "f8"),
    ]
)


class Nodes(NamedTuple):
    """Any number of trees. `Rules` describes the stats."""

    splits: Array
    stats: Array
    categories: Array

    @staticmethod
    def leaves(count: int, stats: int) -> "Nodes":
        splits = np.zeros(count, NODE)
        splits["feature"] = -1
        return Nodes(splits, np.zeros((count, stats)), np.empty(0, np.int32))

    @staticmethod
    def join(parts: Sequence["Nodes"]) -> tuple["Nodes", Array]:
        """The parts as one, and where each starts."""
        sizes, listed = np.array([(len(part.splits), len(part.categories)) for part in parts]).T
        # As bytes, since NumPy copies records field by field.
        splits: Array = np.concatenate([part.splits.view(np.uint8) for part in parts]).view(NODE)
        starts = np.cumsum(sizes) - sizes
        splits["left"] += np.repeat(starts.astype(np.int32), sizes)
        splits["first"] += np.repeat(np.cumsum(listed) - listed, sizes)
        stats = np.concatenate([part.stats for part in parts])
        return Nodes(splits, stats, np.concatenate([part.categories for part in parts])), starts
