"""A user's own model, called on batches of NumPy arrays: the work of `predict_batch_udf`."""

import inspect
import math
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.errors import AnalysisException, IllegalArgumentException, blame, shown
from firesteel.sql.expressions.casts import wrong_type
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import Term
from firesteel.sql.rules.nested import fields_of
from firesteel.sql.types import simple_name

Shape = Sequence[int] | None
Shapes = Sequence[Shape] | Mapping[int, Shape] | None


class BatchModel:
    def __init__(self, make: Callable[[], Any], gives: pa.DataType, batch_size: int, shapes: Shapes) -> None:
        self._make, self._gives, self._batch_size, self._shapes = make, gives, batch_size, shapes
        self._label = f"predict {uuid4().hex}"
        self._lock = threading.Lock()  # Spark gives each task a process, so a model need not suit threads.

    @cached_property
    def _predict(self) -> Callable[..., Any]:
        return self._make()

    def call(self, *columns: Term) -> Term:
        inputs = list(columns)
        if len(inputs) == 1 and pa.types.is_struct(inputs[0].type):
            inputs = fields_of(inputs[0])
        if not inputs:
            raise AnalysisException("predict_batch_udf was given no column. Pass the model's inputs.")
        for term in inputs:
            if pa.types.is_struct(term.type):
                raise wrong_type(term, "a value or an array", "Use vector_to_array for a vector.")
        names = [term.name for term in inputs]

        def run(*arrays: pa.Array) -> pa.Array:
            with self._lock, blame("predict_batch_udf"):
                return self._run(arrays, names, len(columns) < len(inputs))

        return of_values(self._label, run, self._gives, *inputs, nullable=True)

    def _run(self, arrays: Sequence[pa.Array], names: list[str], stackable: bool) -> pa.Array:
        takes = len(inspect.signature(self._predict).parameters)
        if takes != len(arrays) and not (takes == 1 and stackable):
            raise IllegalArgumentException(
                f"the model takes {takes} inputs, and was given {len(arrays)} columns. "
                "Pass one for each, or join some with array()."
            )
        shapes = self._shapes or [None] * takes
        shapes = [shapes.get(place) for place in range(takes)] if isinstance(shapes, Mapping) else shapes
        if len(shapes) != takes:
            raise IllegalArgumentException(
                f"input_tensor_shapes is {shown(shapes)}. Give a shape or None for each of {takes} inputs."
            )
        inputs = list(map(_to_numpy, arrays, names))
        inputs = list(
            map(_shaped, inputs if takes == len(inputs) else [np.column_stack(inputs)], shapes, names)
        )
        results = []
        for start in range(0, len(arrays[0]), self._batch_size):
            batch = [each[start : start + self._batch_size].copy() for each in inputs]
            results.append(_to_arrow(self._predict(*batch), self._gives, len(batch[0])))
        return pa.concat_arrays(results)


def _to_numpy(values: pa.Array, name: str) -> Array:
    if not pa.types.is_list(values.type):
        return values.to_numpy(zero_copy_only=False)
    lengths = values.value_lengths().fill_null(-1).to_numpy()
    if values.null_count or (lengths != lengths[0]).any():
        raise IllegalArgumentException(
            f"column {shown(name)} holds null, or arrays of different lengths. Give every row one length."
        )
    items = _to_numpy(values.flatten(), name)
    return items.reshape(len(values), lengths[0], *items.shape[1:])


def _shaped(values: Array, shape: Shape, name: str) -> Array:
    if shape and math.prod(shape) != (size := values[0:1].size):
        raise IllegalArgumentException(
            f"a row of column {shown(name)} has {size} values, which do not fit the shape {shown(shape)}. "
            "Change input_tensor_shapes."
        )
    return values.reshape(len(values), *shape) if shape else values


def _to_arrow(result: Any, kind: pa.DataType, rows: int) -> pa.Array:
    if pa.types.is_struct(kind):
        if isinstance(result, list) and result and all(isinstance(row, Mapping) for row in result):
            result = {name: [row.get(name) for row in result] for name in result[0]}
        if not isinstance(result, Mapping) or set(result) != set(kind.names):
            raise _misfit(result, kind, rows)
        parts = [_to_arrow(result[field.name], field.type, rows) for field in kind]
        return pa.StructArray.from_arrays(parts, fields=list(kind))
    try:
        values = np.array(result)  # a copy, since a model may use its buffer again
        if pa.types.is_list(kind) and values.ndim == 2 and len(values) == rows:
            starts = np.arange(rows + 1, dtype=np.int32) * values.shape[1]
            return pa.ListArray.from_arrays(
                starts, pa.array(values.ravel()).cast(kind.value_type, False), kind
            )
        if not pa.types.is_nested(kind) and values.shape in ((rows,), (rows, 1)):
            # Spark's results pass through pandas, for which NaN is null.
            return pa.array(values.ravel(), from_pandas=True).cast(kind, safe=False)
    except (ValueError, pa.ArrowException):
        raise _misfit(result, kind, rows) from None
    raise _misfit(result, kind, rows)


def _misfit(result: Any, kind: pa.DataType, rows: int) -> IllegalArgumentException:
    found = f"an array of shape {result.shape}" if isinstance(result, np.ndarray) else shown(result)
    return IllegalArgumentException(
        f"the model returned {found} for {rows} rows, where one {simple_name(kind)} for each is needed. "
        "Change the model or return_type."
    )
