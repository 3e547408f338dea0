"""Baskets and sequences as numbers: coded within a block, and then ranked over the whole data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.algorithms.counting import Counts, encode
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.utf8 import U


class Index(NamedTuple):
    """The frequent items of a block, by row and by rank. An entry is a position in `ranks`."""

    ranks: Array  # falling within each set, without repeats
    set_ends: Array  # for each entry
    row_ends: Array
    holder_starts: Array  # for each rank
    holders: Array  # the entries of each rank, rising


@dataclass(frozen=True)
class Rows:
    """Rows of sets of items. A null list is an empty one, and a null item is an item like any other."""

    items: pa.Array  # distinct, and without null, whose code is their number
    codes: Array
    set_starts: Array
    row_starts: Array  # as positions in `codes` too

    @staticmethod
    def of(lists: pa.Array, kind: pa.DataType) -> "Rows":
        """From lists of items, or lists of such lists. `kind` is the items' type."""
        row_starts, values = _opened(lists)
        set_starts = row_starts
        if pa.types.is_nested(values.type):
            set_starts, values = _opened(values)
            row_starts = set_starts[row_starts]
        values = values if values.type == kind else values.cast(kind, safe=False)
        if pa.types.is_null(kind):
            return Rows(values[:0], np.zeros(len(values), np.int32), set_starts, row_starts)
        if pa.types.is_floating(kind):  # Hashing goes by the bits, in which zeros and NaNs differ.
            numbers = values.to_numpy(zero_copy_only=False) + 0
            numbers[np.isnan(numbers)] = np.nan
            values = pa.array(numbers, mask=values.is_null().to_numpy(zero_copy_only=False))
        return Rows(*encode(values), set_starts, row_starts)

    def __len__(self) -> int:
        return len(self.row_starts) - 1

    def holders(self) -> Counts:
        """How many rows have each item."""
        _count_holders(self.row_starts, self.codes, tallies := np.zeros((len(self.items) + 1, 2), np.int32))
        return Counts.summed(self.items, tallies[:, 0].astype(np.float64))

    def ranks_in(self, known: pa.Array) -> Array:
        """Each code's position among the known items, or else their number."""
        import pyarrow.compute as pc

        items = pa.concat_arrays([self.items, pa.nulls(1, self.items.type)])
        return pc.index_in(items, value_set=known).fill_null(len(known)).to_numpy()

    def index(self, known: pa.Array) -> Index:
        starts = np.zeros_like(self.set_starts)
        ranks, *by_rank = _sorted_both_ways(
            self.set_starts, self.codes, self.ranks_in(known), len(known), starts
        )
        set_ends = _ends(starts)
        if self.row_starts is self.set_starts:
            return Index(ranks, set_ends, set_ends, *by_rank)
        return Index(ranks, set_ends, _ends(starts[self.set_starts.searchsorted(self.row_starts)]), *by_rank)


def _opened(lists: pa.Array) -> tuple[Array, pa.Array]:
    starts = np.zeros(len(lists) + 1, np.int32)
    if pa.types.is_null(lists.type):
        return starts, lists[:0]
    np.cumsum(lists.value_lengths().fill_null(0).to_numpy(), out=starts[1:])
    return starts, lists.flatten()


def _ends(starts: Array) -> Array:
    return starts[1:].repeat(np.diff(starts))


@kernel(_nrt=False)
def _count_holders(starts: Array, codes: Array, tallies: Array) -> None:
    """For each code: its rows, and the last of them."""
    for row in range(1, len(starts)):
        for entry in range(U(starts[row - 1]), U(starts[row])):
            code = U(codes[entry])
            tallies[code, 0] += tallies[code, 1] != row
            tallies[code, 1] = row


@kernel
def _sorted_both_ways(
    starts: Array, codes: Array, rank_of: Array, count: int, new_starts: Array
) -> tuple[Array, Array, Array]:
    """Dealing the sets out to their ranks, and the ranks back to their sets, sorts both in linear time."""
    kept, used = np.empty(len(codes) + 1, np.int32), 0
    last_set, holder_starts = np.zeros(count + 1, np.int32), np.zeros(count + 2, np.int32)
    for at in range(1, len(starts)):
        for entry in range(U(starts[at - 1]), U(starts[at])):
            kept[U(used)] = rank = rank_of[U(codes[entry])]
            is_new = (rank < count) & (last_set[U(rank)] != at)
            last_set[U(rank)] = at
            used += is_new
            holder_starts[U(rank)] += is_new
        new_starts[at] = used
    for rank in range(count):
        holder_starts[rank + 1] += holder_starts[rank]
    holders, ranks = np.empty(used, np.int32), np.empty(used, np.int32)
    for at in range(len(starts) - 2, -1, -1):
        for entry in range(U(new_starts[at]), U(new_starts[at + 1])):
            holder_starts[U(kept[entry])] -= 1
            holders[U(holder_starts[U(kept[entry])])] = at
    free = new_starts.copy()
    for rank in range(count - 1, -1, -1):
        for holder in range(U(holder_starts[rank]), U(holder_starts[rank + 1])):
            owner = U(holders[holder])
            ranks[U(free[owner])], holders[holder] = rank, free[owner]
            free[owner] += 1
    return ranks, holder_starts[:-1], holders
