"""A block with far more slots than entries, parted so that nothing about it has a number for every slot."""

from dataclasses import dataclass, replace

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Dense, Group, OneHot, Sparse, join_sparse
from firesteel.core.matrix import WIDE, Matrix

_FEW_CATEGORIES = 1 << 12
_ENTRIES_PER_SLOT = 2  # With more, a block's own summary of every slot costs less than its rows do.


@dataclass(frozen=True)
class Tail:
    """The rarely filled slots of a block. The others are its head, an ordinary narrow matrix."""

    rows: Array  # of each entry, rising. A loop over entries is twice as fast as one over compressed rows.
    slots: Array
    values: Array  # with the scale in them
    width: int  # of the whole block
    head_slots: Array
    code_spans: tuple[tuple[int, int], ...]  # the slots of each one-hot column among the entries

    def compressed(self, rows: int) -> Sparse:
        starts = np.searchsorted(self.rows, np.arange(rows + 1))
        return Sparse(starts, self.slots.view(np.int32), self.values, self.width)

    def entry_weights(self, weights: Array | None) -> Array | float:
        return 1.0 if weights is None else weights[self.rows]


def parted(matrix: Matrix) -> tuple[Matrix, Tail | None]:
    """The head and the tail, or else the whole matrix and None."""
    rare = [group for group in matrix.groups if _is_rare(group)]
    width = sum(group.width for group in rare)
    entries = sum(len(group.values) if isinstance(group, Sparse) else matrix.rows for group in rare)
    if width <= WIDE or entries > _ENTRIES_PER_SLOT * width or matrix.centre is not None:
        return matrix, None
    head, slots, parts, spans, joined = list[Group](), list[int](), list[Sparse](), [], 0
    for group, span in matrix.spans():
        if not _is_rare(group):
            head.append(group)
            slots += range(span.start, span.stop)
            continue
        if isinstance(group, Sparse):
            group, full = without_full_columns(group)
            head += [Dense(list(full.values()))] if full else []
            slots += (span.start + slot for slot in full)
        else:
            spans.append((span.start, span.stop))
        parts.append(moved_right(group.sparse(), span.start - joined))
        joined = span.stop
    rest, kept, scale = join_sparse(parts), np.array(slots, np.intp), matrix.scale
    values = rest.values if scale is None else rest.values * scale.take(rest.indices)
    places = rest.entry_rows().astype(np.uint32), rest.indices.view(np.uint32)
    narrow = Matrix(matrix.rows, tuple(head), scale=None if scale is None else scale[kept])
    return narrow, Tail(*places, values, matrix.width, kept, tuple(spans))


def _is_rare(group: Group) -> bool:
    return isinstance(group, Sparse) or (isinstance(group, OneHot) and group.width > _FEW_CATEGORIES)


def moved_right(group: Sparse, gap: int) -> Sparse:
    """With empty slots before its own."""
    return replace(group, indices=group.indices + np.int32(gap), width=gap + group.width)


def without_full_columns(group: Sparse) -> tuple[Sparse, dict[int, Array]]:
    """A slot that most rows fill is faster as a dense column, and only then can it be shifted."""
    rows = len(group.starts) - 1
    full = np.bincount(group.indices, minlength=group.width) > 0.75 * rows
    if not full.any():
        return group, {}
    moved, slots = full[group.indices], np.flatnonzero(full)
    columns = np.zeros((len(slots), rows))
    columns[(np.cumsum(full) - 1)[group.indices[moved]], group.entry_rows()[moved]] = group.values[moved]
    rest = replace(group, values=np.where(moved, 0.0, group.values)).without_zeros()
    return rest, dict(zip(slots.tolist(), columns))
