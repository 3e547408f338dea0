"""A block of a vector column, which stays unexpanded until someone needs its cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import (
    Dense,
    Group,
    OneHot,
    Sparse,
    cell_kernels,
    entry_counts,
    entry_kernels,
    join_sparse,
)
from firesteel.core.room import check_room, empty
from firesteel.core.tracing import primitive

WIDE = 1 << 16  # slots, from which a block should do no work for each of them


@dataclass(frozen=True)
class Matrix:
    """Groups of slots side by side. A cell's value is `(stored - centre) * scale`.

    `layout` says which rows users will see as dense vectors: all, none, those for which that is
    smaller, or those marked in an array. Without a centre, "smaller" goes by the stored values, since a
    scaler keeps the entries that it is given, even those that it multiplies by zero.
    """

    rows: int
    groups: tuple[Group, ...]
    centre: Array | None = None
    scale: Array | None = None
    layout: Literal["dense", "sparse", "smaller"] | Array = "dense"

    @staticmethod
    @primitive
    def from_dense(values: Array) -> "Matrix":
        return Matrix(len(values), (Dense(np.asarray(values, np.float64).T),))

    @staticmethod
    def side_by_side(parts: Sequence["Matrix"]) -> "Matrix":
        parts = [p if p.scale is None or p.scale.all() else p.cleared(p.scale == 0) for p in parts]
        groups = tuple(group for part in parts for group in part.groups)
        joined = Matrix(parts[0].rows, groups, layout="smaller")
        if any(part.centre is not None for part in parts):
            joined = replace(joined, centre=np.concatenate([part.pending()[0] for part in parts]))
        if any(part.scale is not None for part in parts):
            joined = replace(joined, scale=np.concatenate([part.pending()[1] for part in parts]))
        return joined

    def __len__(self) -> int:
        return self.rows

    @cached_property
    def width(self) -> int:
        return sum(group.width for group in self.groups)

    @property
    def is_dense(self) -> bool:
        """Whether every cell is stored, whatever the layout."""
        return all(isinstance(group, Dense) for group in self.groups)

    def _in_rows(self) -> Dense | None:
        """The only group, if it is one (rows, width) array."""
        first = self.groups[0]
        return first if len(self.groups) == 1 and isinstance(first, Dense) and not first.by_column else None

    def pending(self) -> tuple[Array, Array]:
        """The centre and the scale, as arrays."""
        centre = np.zeros(self.width) if self.centre is None else np.ascontiguousarray(self.centre)
        return centre, np.ones(self.width) if self.scale is None else np.ascontiguousarray(self.scale)

    def spans(self) -> Iterator[tuple[Group, slice]]:
        """Each group, with the slots that it covers."""
        start = 0
        for group in self.groups:
            yield group, slice(start, start + group.width)
            start += group.width

    def take(self, rows: Array) -> "Matrix":
        layout = self.layout if isinstance(self.layout, str) else self.layout[rows]
        return Matrix(len(rows), tuple(g.take(rows) for g in self.groups), self.centre, self.scale, layout)

    def select(self, slots: Array) -> "Matrix":
        """These distinct slots, in this order. Each row stays dense or sparse, as it was."""
        whole, slots = self._with_fixed_layout(), np.asarray(slots, np.int64)
        edges = np.cumsum([0, *(group.width for group in whole.groups)])
        owners = np.searchsorted(edges, slots, side="right") - 1
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        if len(firsts) > 4 * len(whole.groups) and not whole.is_dense:  # Each piece would read its group.
            groups: tuple[Group, ...] = (join_sparse(whole.groups).select(slots),)
        else:
            pieces = zip(owners[firsts], np.split(slots - edges[owners], firsts[1:]))
            groups = tuple(whole.groups[owner].select(piece) for owner, piece in pieces)
        centre, scale = (None if each is None else each[slots] for each in (whole.centre, whole.scale))
        return Matrix(self.rows, groups or (Dense(np.empty((0, self.rows))),), centre, scale, whole.layout)

    def cleared(self, marked: Array) -> "Matrix":
        """With zero in the marked slots, unless they hold NaN."""
        groups = tuple(g.cleared(marked[span]) if marked[span].any() else g for g, span in self.spans())
        centre = None if self.centre is None else np.where(marked, 0.0, self.centre)
        scale = None if self.scale is None else np.where(marked, 1.0, self.scale)
        return Matrix(self.rows, groups, centre, scale, self.layout)

    def rescaled(self, centre: Array | None, scale: Array | None) -> "Matrix":
        """`(self - centre) * scale`, without touching the rows."""
        if centre is None:
            if scale is None:
                return self
            return replace(self, scale=scale if self.scale is None else self.scale * scale)
        if self.scale is not None:
            if (dead := (self.scale == 0) & (centre != 0)).any():  # No stored value can stand for this shift.
                return self.cleared(dead).rescaled(centre, scale)
            centre = np.divide(centre, self.scale, out=np.zeros(self.width), where=self.scale != 0)
        centre = centre if self.centre is None else self.centre + centre
        return replace(self, centre=centre, layout="dense").rescaled(None, scale)

    @primitive
    def dot(self, weights: Array) -> Array:
        """The product with a (width, k) array."""
        if self.scale is not None and self.centre is None and self.width > WIDE and not self.is_dense:
            return Matrix(self.rows, (self.to_sparse(),)).dot(weights)  # Entries are fewer than slots.
        weights = np.ascontiguousarray(weights if self.scale is None else weights * self.scale[:, None])
        if self.centre is None and (whole := self._in_rows()):
            return whole.product(weights)
        out = np.zeros((self.rows, weights.shape[1]))
        for group, span in self.spans():
            if self.centre is not None and isinstance(group, Dense):
                group.add_product(weights[span], out, self.centre[span])
                continue
            group.add_product(weights[span], out)
            if self.centre is not None:
                out -= self.centre[span] @ weights[span]
        return out

    @primitive
    def to_dense(self) -> Array:
        """A (rows, width) array, row by row, which may share this matrix's memory."""
        shape = self.rows, self.width
        if shared := self._in_rows():
            cells = np.asarray(shared.columns).T
        else:
            check_room(*shape)
            cells = empty(*shape)
            if not self.is_dense:
                cells.fill(0.0)
            for group, span in self.spans():
                group.fill(cells, span.start)
        if self.centre is None and self.scale is None:
            return cells
        out = empty(*shape) if shared else cells
        cell_kernels.rescale_cells(cells, *self.pending(), out)
        return out

    def to_columns(self) -> Sequence[Array] | Array:
        """Each slot as a contiguous array, which may share this matrix's memory."""
        held = [group for group in self.groups if isinstance(group, Dense) and group.by_column]
        if len(held) == len(self.groups) and self.centre is None and self.scale is None:
            return [column for group in held for column in group.packed.arrays]
        gap = 0 if self.rows % 128 else 8  # Columns a round distance apart would compete for the cache.
        cell_kernels.transpose(self.to_dense(), out := empty(self.width, self.rows + gap))
        return out[:, : self.rows]

    def to_sparse(self) -> Sparse:
        """Compressed rows, which may hold zeros."""
        if self.centre is not None:
            return join_sparse(self.applied().groups)
        return _scaled(join_sparse(self.groups), self.scale)

    @primitive
    def applied(self) -> "Matrix":
        """With the centre and the scale in the cells. Only then can values of two blocks be compared."""
        if self.centre is None and self.scale is None:
            return self
        (centre, scale), groups = self.pending(), list[Group]()
        for group, span in self.spans():
            shifted = np.flatnonzero(centre[span])
            if not len(shifted) and (scale[span] == 1).all():
                groups.append(group)
            elif isinstance(group, Dense) or 3 * len(shifted) > group.width:
                groups.append(Dense(Matrix(self.rows, (group,), centre[span], scale[span]).to_dense().T))
            else:
                sparse = group.sparse().with_zeros(shifted)
                values = sparse.values - centre[span].take(sparse.indices) if len(shifted) else sparse.values
                groups.append(_scaled(replace(sparse, values=values), scale[span]))
        return Matrix(self.rows, tuple(groups), layout=self.layout)

    def settled(self) -> "Matrix":
        """The vectors as users see them: one group, with nothing pending, and a layout for each row.

        The group is `Dense`, row by row, if every row is dense. Otherwise it is `Sparse`.
        """
        whole = self._with_fixed_layout()
        if whole._dense_rows().all():
            return Matrix.from_dense(whole.to_dense())
        return Matrix(self.rows, (whole.to_sparse(),), layout=whole._dense_rows())

    def _dense_rows(self) -> Array:
        return np.full(self.rows, self.layout == "dense") if isinstance(self.layout, str) else self.layout

    @primitive
    def _with_fixed_layout(self) -> "Matrix":
        """Makes the choice that "smaller" leaves open, and drops the zeros that it would not keep."""
        if not (isinstance(self.layout, str) and self.layout == "smaller"):
            return self
        whole = self if self.centre is None else self.applied()
        groups = tuple(each.without_zeros() if isinstance(each, Sparse) else each for each in whole.groups)
        dense = 3 * entry_counts(groups, self.rows) + 3 >= 2 * self.width
        return Matrix(self.rows, groups, None, whole.scale, dense)

    @primitive
    def first_not_finite(self) -> tuple[int, float] | None:
        """The slot and value of a NaN or infinity, if there is one."""
        for group, span in self.spans():
            if isinstance(group, OneHot):
                continue
            if isinstance(group, Sparse):
                if len(bad := np.flatnonzero(~np.isfinite(group.values))):
                    return span.start + int(group.indices[bad[0]]), float(group.values[bad[0]])
            elif not group.finite():
                for slot, column in enumerate(group.columns, span.start):
                    if not (finite := np.isfinite(column)).all():
                        return slot, float(column[~finite][0])
        for pending in (self.centre, self.scale):
            if pending is not None and len(bad := np.flatnonzero(~np.isfinite(pending))):
                return int(bad[0]), np.nan
        return None


def _scaled(sparse: Sparse, scale: Array | None) -> Sparse:
    if scale is None:
        return sparse
    values = empty(len(sparse.values))
    entry_kernels.scale_entries(sparse.indices, sparse.values, np.ascontiguousarray(scale), values)
    return replace(sparse, values=values)
