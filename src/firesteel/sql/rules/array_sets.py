"""Arrays as sets. Items keep the order in which they first appear, which DuckDB's own functions do not."""

from functools import partial

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.sql.expressions.items import Items, lengths_of, list_type
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import NULL, Term
from firesteel.sql.rules.arrays import alike_arrays, concat, has_nulls
from firesteel.sql.rules.base import Rule
from firesteel.sql.rules.nested import listed


def _codes(values: pa.Array) -> Array:
    """Equal values get equal numbers."""
    if pa.types.is_nested(values.type) or values.type == NULL:
        values = pa.array(map(repr, values.to_pylist()), pa.string())
    return values.dictionary_encode(null_encoding="encode").indices.to_numpy()


def _firsts(kind: pa.DataType, shared: bool, *lists: pa.Array) -> pa.Array:
    """The distinct items of the first array: those that any second one holds too, or else those it lacks."""
    values = [each.flatten().cast(lists[0].type.value_type) for each in lists]
    rows = np.concatenate([Items(lengths_of(each)).rows for each in lists])
    pairs = rows << 32 | _codes(pa.concat_arrays(values))
    own, others = np.split(pairs, [len(values[0])])
    kept = np.sort(np.unique(own, return_index=True)[1])
    kept = kept[np.isin(own[kept], others) == shared]
    return Items(np.bincount(rows[kept], minlength=len(lists[0]))).packed(values[0].take(kept), kind, *lists)


def _selection(shared: bool, *arrays: Term) -> Term:
    arrays = tuple(alike_arrays(*arrays))
    kind = list_type(arrays[0].type.value_type, all(map(has_nulls, arrays if shared else arrays[:1])))
    nullable = any(array.nullable for array in arrays)
    return of_values(f"firsts {shared}", partial(_firsts, kind, shared), kind, *arrays, nullable=nullable)


RULES: dict[str, Rule] = {
    "array_distinct": lambda array: _selection(False, listed(array)),
    "array_except": lambda left, right: _selection(False, left, right),
    "array_intersect": lambda left, right: _selection(True, left, right),
    "array_union": lambda left, right: _selection(False, concat(left, right)),
}
