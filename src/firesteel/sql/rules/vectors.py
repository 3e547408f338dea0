"""Between vectors and arrays. As in Spark, these have no name in SQL text."""

import numpy as np
import pyarrow as pa

from firesteel.core.block import Values
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.memory import check_fits
from firesteel.core.ragged import is_ragged, size_by_size
from firesteel.core.schema import VECTOR, is_number, is_vector, list_of
from firesteel.core.vector_columns import matrix_from_arrow
from firesteel.sql.expressions.casts import wrong_type
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import Term
from firesteel.sql.plan.sources import lists_like


def vector(term: Term) -> Term:
    """A term where a vector is needed."""
    if not is_vector(term.type):
        raise wrong_type(term, "a vector", "Make one with VectorAssembler or array_to_vector.")
    return term


def as_matrix(vectors: Values, name: str) -> Matrix:
    return vectors if isinstance(vectors, Matrix) else matrix_from_arrow(vectors, name)


def to_array(x: Term, item: pa.DataType) -> Term:
    kind = list_of(item)
    return of_values(
        "to array", lambda values: as_arrays(values, kind, x.name), kind, vector(x), nullable=False
    )


def as_arrays(vectors: Values, kind: pa.DataType, name: str) -> pa.Array:
    if isinstance(vectors, pa.Array) and not vectors.null_count:
        forms, _, _, values = vectors.flatten()[:4]
        if (forms.to_numpy(zero_copy_only=False) == 1).all():
            return values.cast(kind, safe=False)
    if is_ragged(vectors):
        return size_by_size(vectors, lambda alike: as_arrays(alike, kind, name))
    matrix = as_matrix(vectors, name)
    what = f"as arrays, {matrix.rows:,} vectors of column {shown(name)}"
    check_fits(8 * matrix.rows * matrix.width, what, "Keep fewer of their slots first, with VectorSlicer.")
    starts = pa.array(np.arange(matrix.rows + 1) * matrix.width, pa.int32())
    return pa.ListArray.from_arrays(starts, pa.array(matrix.to_dense().ravel()).cast(kind.value_type), kind)


def from_array(x: Term) -> Term:
    if not pa.types.is_list(x.type) or not (is_number(x.type.value_type) or x.type.value_type == pa.null()):
        raise wrong_type(x, "an array of numbers")
    return of_values("to vector", lambda values: _vectors(values, x.name), VECTOR, x, nullable=True)


def _vectors(arrays: pa.Array, name: str) -> pa.Array:
    rows, items = len(arrays), arrays.flatten()
    if items.null_count:
        raise IllegalArgumentException(
            f"column {shown(name)} holds an array with null in it. Fill those items, or drop such rows."
        )
    if pa.types.is_decimal(items.type):  # Arrow's direct cast is not correctly rounded.
        items = items.cast(pa.string())
    values = lists_like(arrays, items.cast(pa.float64(), safe=False), VECTOR["values"].type)
    unused = [pa.nulls(rows, VECTOR[part].type) for part in ("size", "indices")]
    mask = arrays.is_null() if arrays.null_count else None
    return pa.StructArray.from_arrays(
        [np.ones(rows, np.int8), *unused, values], fields=list(VECTOR), mask=mask
    )
