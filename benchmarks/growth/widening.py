"""A table of ten times the features, made by laying each ten rows of a long table side by side."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow

TIMES = 10

_NOT_FEATURES = ("label", "censor", "id", "y")


def copies(names: list[str], times: int) -> list[str]:
    """The names that plain columns have in a table of so many times the features."""
    return [f"{name}_{copy}" if copy else name for name in names for copy in range(times)]


def widened(long: pa.Table) -> pa.Table:
    """The label is that of the first of the ten, so the new features are noise."""
    rows, columns = len(long) // TIMES, {}
    for name in long.column_names:
        parts = [long[name].slice(copy * rows, rows).combine_chunks() for copy in range(TIMES)]
        if name in _NOT_FEATURES:
            columns[name] = parts[0]
        elif pa.types.is_struct(parts[0].type):
            columns[name] = _vectors([matrix_from_arrow(part, name) for part in parts])
        elif pa.types.is_list(parts[0].type):
            columns[name] = _lists(parts)
        else:
            columns |= dict(zip(copies([name], TIMES), parts))
    return pa.table(columns)


def _vectors(parts: list[Matrix]) -> pa.Array:
    joined = Matrix.side_by_side(parts)
    return matrix_to_arrow(Matrix.from_dense(joined.to_dense()) if joined.is_dense else joined)


def _lists(parts: list[pa.Array]) -> pa.Array:
    """Each part has words or items of its own."""
    owners = np.concatenate([part.value_parent_indices() for part in parts])
    items = [
        pc.binary_join_element_wise(str(copy), part.flatten().cast(pa.string()), " ")
        for copy, part in enumerate(parts)
    ]
    starts = np.append(0, np.bincount(owners, minlength=len(parts[0])).cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(starts, pa.concat_arrays(items).take(np.argsort(owners, kind="stable")))
