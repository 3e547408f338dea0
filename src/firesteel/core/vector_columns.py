"""Conversion between a Matrix and Spark's struct layout for vectors."""

from functools import lru_cache
from typing import NoReturn

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix
from firesteel.core.room import check_room
from firesteel.core.schema import VECTOR

_FIELDS = list(VECTOR)
_INDICES, _VALUES = VECTOR["indices"].type, VECTOR["values"].type


def vector_sizes(vectors: pa.Array) -> Array:
    """The size of each vector. A null's is -1."""
    kinds, sizes, _, value_lists = vectors.flatten()[:4]
    dense, counts = _numbers(kinds) == 1, _lengths(value_lists)
    return counts if dense.all() else np.where(dense, counts, _numbers(sizes, -1))


def without_mark(vectors: pa.Array) -> pa.Array:
    """The same vectors, without the field in which some frames carry metadata."""
    if vectors.type.num_fields == VECTOR.num_fields:
        return vectors
    kinds, *others = vectors.flatten()[:4]
    return pa.StructArray.from_arrays([kinds.fill_null(0), *others], VECTOR.names, mask=vectors.is_null())


def matrix_from_arrow(vectors: pa.Array, name: str) -> Matrix:
    """From a column of at least one vector. Dense rows are not copied."""
    if vectors.null_count:
        _refuse(name, "null where a vector is needed. Drop or fill those rows first.")
    kinds, sizes, index_lists, value_lists = vectors.flatten()[:4]
    dense, counts = _numbers(kinds) == 1, _lengths(value_lists)
    widths = counts if (all_dense := dense.all()) else np.where(dense, counts, _numbers(sizes))
    width = int(widths[0])
    if (other := widths != width).any():
        _refuse(
            name, f"vectors of size {width} and of size {widths[other][0]}. Give every row the same size."
        )
    values = _items(value_lists, pa.float64()).to_numpy(zero_copy_only=False)
    if all_dense:
        return Matrix.from_dense(values.reshape(len(vectors), width))
    starts, given = np.empty(len(vectors) + 1, np.int64), _numbers(_items(index_lists, pa.int32()), -1)
    if not _well_formed(dense, counts, _lengths(index_lists), given, width, starts):
        _refuse(  # Kernels do not check their bounds.
            name,
            f"a damaged sparse vector. Its indices must rise, stay below its size of {width}, "
            "and be as many as its values.",
        )
    indices = _all_indices(dense, starts, given) if dense.any() else given
    return Matrix(len(vectors), (Sparse(starts, indices, values, width),), layout=dense)


def _refuse(name: str, found: str) -> NoReturn:
    raise IllegalArgumentException(f"column {shown(name)} holds {found}")


def _numbers(values: pa.Array, null: int = 0) -> Array:
    return (values.fill_null(null) if values.null_count else values).to_numpy()


def _lengths(lists: pa.Array) -> Array:
    return _numbers(lists.value_lengths()).astype(np.int32, copy=False)


def _items(lists: pa.Array, kind: pa.DataType) -> pa.Array:
    items = lists.flatten()
    return items if items.type == kind else items.cast(kind)


def matrix_to_arrow(matrix: Matrix) -> pa.Array:
    rows, width, settled = matrix.rows, matrix.width, matrix.settled()
    if not isinstance(sparse := settled.groups[0], Sparse):
        starts, shared = _dense_parts(rows, width)
        values = _lists(starts, settled.to_dense().ravel(), _VALUES)
        return pa.StructArray.from_arrays([*shared, values], fields=_FIELDS)
    dense, present = np.ascontiguousarray(settled.layout), None
    if dense.any():
        check_room(np.count_nonzero(dense), width)
        index_starts, indices, starts, cells = _spread_dense_rows(dense, *sparse.entries, width)
        present = pa.py_buffer(np.packbits(~dense, bitorder="little"))
    else:
        index_starts = starts = sparse.starts.astype(np.int32)
        indices, cells = sparse.indices, sparse.values
    children = [
        pa.array(dense.view(np.int8)),
        pa.Array.from_buffers(pa.int32(), rows, [present, pa.py_buffer(np.full(rows, width, np.int32))]),
        _lists(index_starts, indices, _INDICES, present),
        _lists(starts, cells, _VALUES),
    ]
    return pa.StructArray.from_arrays(children, fields=_FIELDS)


@lru_cache(8)
def _dense_parts(rows: int, width: int) -> tuple[Array, tuple[pa.Array, ...]]:
    """All but the values, which blocks of one shape share."""
    children = pa.array(np.ones(rows, np.int8)), pa.nulls(rows, pa.int32()), pa.nulls(rows, _INDICES)
    return np.arange(rows + 1, dtype=np.int32) * width, children


def _lists(starts: Array, items: Array, kind: pa.DataType, present: pa.Buffer | None = None) -> pa.Array:
    buffers, children = [present, pa.py_buffer(starts)], [pa.array(items, kind.value_type)]
    return pa.Array.from_buffers(kind, len(starts) - 1, buffers, children=children)


@kernel
def _well_formed(
    dense: Array, counts: Array, given: Array, indices: Array, width: int, starts: Array
) -> bool:
    """`counts` and `given` are the lengths of each row's values and indices. Also fills `starts`."""
    starts[0], used, sound, falls = 0, 0, width >= 0, 0
    for entry in range(len(indices) - 1):  # One long loop takes vector instructions, and one a row does not.
        falls += indices[entry + 1] <= indices[entry]
    for row in range(len(dense)):
        starts[row + 1] = starts[row] + counts[row]
        sound &= given[row] == (0 if dense[row] else counts[row])
        if given[row]:
            falls -= used > 0 and indices[used] <= indices[used - 1]  # Between rows, they may fall.
            sound &= (indices[used] >= 0) & (indices[used + given[row] - 1] < width)
            used += given[row]
    return sound and falls == 0


@kernel
def _all_indices(dense: Array, starts: Array, given: Array) -> Array:
    indices, used = np.empty(starts[-1], np.int32), 0
    for row in range(len(dense)):
        for place in range(starts[row + 1] - starts[row]):
            indices[starts[row] + place] = place if dense[row] else given[used + place]
        used += 0 if dense[row] else starts[row + 1] - starts[row]
    return indices


@kernel
def _spread_dense_rows(
    dense: Array, starts: Array, indices: Array, values: Array, width: int
) -> tuple[Array, Array, Array, Array]:
    """The lists of indices and of values, each as its starts and its items."""
    index_starts, cell_starts = np.zeros(len(starts), np.int32), np.zeros(len(starts), np.int32)
    for row in range(len(dense)):
        count = starts[row + 1] - starts[row]
        index_starts[row + 1] = index_starts[row] + (0 if dense[row] else count)
        cell_starts[row + 1] = cell_starts[row] + (width if dense[row] else count)
    kept, cells = np.empty(index_starts[-1], np.int32), np.zeros(cell_starts[-1])
    for row in range(len(dense)):
        first_index, first_cell = np.uint64(index_starts[row]), np.uint64(cell_starts[row])
        start, stop = np.uint64(starts[row]), np.uint64(starts[row + 1])
        if dense[row]:
            for entry in range(start, stop):
                cells[first_cell + np.uint64(indices[entry])] = values[entry]
        else:
            for entry in range(start, stop):
                kept[first_index + entry - start] = indices[entry]
                cells[first_cell + entry - start] = values[entry]
    return index_starts, kept, cell_starts, cells
