"""How many ratings, users and items there are, in a summary of bounded size."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.algorithms.als.factors import is_wide
from firesteel.algorithms.als.ratings import Ratings
from firesteel.core.arrays import Array
from firesteel.core.hashing import distinct

_KEPT = 1 << 17
_MIXER = 0x9E3779B97F4A7C15  # odd, so that multiplying by it can be undone


class Ids(NamedTuple):
    """The least hashes of the distinct ids. How small they are tells how many there are in all."""

    hashes: Array
    wide: bool

    @staticmethod
    def of(ids: Array) -> "Ids":
        ids = distinct(pa.array(ids))[0].to_numpy()
        return Ids(np.sort(ids.view(np.uint64) * np.uint64(_MIXER))[:_KEPT], is_wide(ids))

    def merge(self, other: "Ids") -> "Ids":
        both = np.sort(np.concatenate([self.hashes, other.hashes]), kind="stable")
        return Ids(both[np.append(True, both[1:] > both[:-1])][:_KEPT], self.wide or other.wide)

    @property
    def whole(self) -> bool:
        return len(self.hashes) < _KEPT

    @property
    def number(self) -> int:
        return len(self.hashes) if self.whole else _KEPT * 2**64 // int(self.hashes[-1])

    def ids(self) -> Array:
        return np.sort((self.hashes * np.uint64(pow(_MIXER, -1, 2**64))).view(np.int64))


class Census(NamedTuple):
    ratings: int
    users: Ids
    items: Ids

    @staticmethod
    def of(block: Ratings) -> "Census":
        return Census(len(block.values), Ids.of(block.users), Ids.of(block.items))

    def merge(self, other: "Census") -> "Census":
        return Census(
            self.ratings + other.ratings, self.users.merge(other.users), self.items.merge(other.items)
        )
