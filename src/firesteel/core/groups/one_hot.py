"""Slots of which each row fills at most one."""

from dataclasses import dataclass, replace

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import entry_kernels as kernels
from firesteel.core.groups.sparse import Sparse, places_of
from firesteel.core.room import empty
from firesteel.core.tracing import take


@dataclass(frozen=True)
class OneHot:
    """Each row holds a single 1, in the slot that its int32 code names. The code `width` means no slot."""

    codes: Array
    width: int

    @property
    def rows(self) -> int:
        return len(self.codes)

    def take(self, rows: Array) -> "OneHot":
        return OneHot(self.codes.take(rows), self.width)

    def add_product(self, weights: Array, out: Array) -> None:
        kernels.add_code_product(self.codes, weights, out)

    def select(self, slots: Array) -> "OneHot":
        return OneHot(take(places_of(slots, self.width), self.codes, mode="clip"), len(slots))

    def cleared(self, marked: Array) -> "OneHot":
        return replace(self, codes=np.where(take(marked, self.codes, mode="clip"), self.width, self.codes))

    def fill(self, out: Array, first: int) -> None:
        self.sparse().fill(out, first)

    def count(self, counts: Array) -> None:
        counts += self.codes < self.width

    def append(self, first: int, free: Array, indices: Array, values: Array) -> None:
        kernels.append_codes(self.codes, self.width, first, free, indices, values)

    def sparse(self) -> Sparse:
        starts, slots = empty(self.rows + 1, dtype=np.int64), empty(self.rows, dtype=np.int32)
        count = kernels.compress_codes(self.codes, self.width, starts, slots)
        (ones := empty(count)).fill(1.0)
        return Sparse(starts, slots[:count], ones, self.width)
