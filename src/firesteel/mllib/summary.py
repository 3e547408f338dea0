"""The statistics of each column of a RowMatrix."""

import numpy as np

from firesteel.algorithms import tallies
from firesteel.algorithms.profiles import MEAN, Profile
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.schema import Field
from firesteel.engine import Frame
from firesteel.ml.columns import read_vectors

_WANTED = (MEAN, tallies.NON_ZEROS, tallies.HIGHEST, tallies.LOWEST, tallies.ABSOLUTE, tallies.SQUARES)


class MultivariateStatisticalSummary:
    """Each method but `count` gives a NumPy array."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    @staticmethod
    def of(frame: Frame, source: Field, width: int) -> "MultivariateStatisticalSummary":
        def summarise(block: Block) -> Profile:
            return Profile.of(
                read_vectors(block, source, width), None, np.zeros(len(block), np.intp), _WANTED
            )

        def merge(left: Profile, right: Profile) -> Profile:
            left.absorb(right)
            return left

        return MultivariateStatisticalSummary(frame.dataset([source.name]).aggregate(summarise, merge))

    def _cells(self, kind: int) -> Array:
        return self._profile.cells[kind][0].copy()

    def count(self) -> int:
        return int(self._profile.rows[0])

    def mean(self) -> Array:
        return self._cells(MEAN)

    def variance(self) -> Array:
        return self._profile.variance[0]

    def numNonzeros(self) -> Array:
        return self._cells(tallies.NON_ZEROS)

    def max(self) -> Array:
        return self._cells(tallies.HIGHEST)

    def min(self) -> Array:
        return self._cells(tallies.LOWEST)

    def normL1(self) -> Array:
        return self._cells(tallies.ABSOLUTE)

    def normL2(self) -> Array:
        return np.sqrt(self._cells(tallies.SQUARES))
