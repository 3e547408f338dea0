"""A pandas DataFrame as a source. The result keeps its index, and the columns that no stage wrote."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.attributes import OWN_KEY
from firesteel.core.schema import VECTOR, Field, Schema, is_number, is_vector, plain_type
from firesteel.engine.pandas_vectors import VectorArray
from firesteel.engine.recall import remember
from firesteel.engine.tables import TableSource
from firesteel.sql.tables import holds_struct, to_arrow, to_python

_SAMPLE_ROWS = 200


class PandasSource(TableSource):
    """The metadata of numeric columns, such as an indexer's labels, travels in the frame's `attrs`."""

    def _snapshot(self, data: Any) -> Any:
        return data.copy(deep=False)

    def _own_schema(self) -> Schema:
        metadata = json.loads(self.data.attrs.get(OWN_KEY, "{}"))
        return Schema(
            self._field(index, str(label), dtype, metadata.get(str(label)))
            for index, (label, dtype) in enumerate(self.data.dtypes.items())
        )

    def _field(self, index: int, name: str, dtype: Any, metadata: Any) -> Field:
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            field = Field.parse(name, plain_type(pa.from_numpy_dtype(dtype)), True, metadata)
            # `attrs` outlive a column that the user overwrites.
            count = field.attribute and field.attribute.categories
            stale = count and not _are_indices(self.data.iloc[:, index].to_numpy(np.float64), count)
            return replace(field, attribute=None) if stale else field
        column = self.data.iloc[:, index]
        if isinstance(column.array, VectorArray):
            return replace(column.array.field or Field(name, VECTOR), name=name)
        sample = column.iloc[:_SAMPLE_ROWS]
        if dtype.kind == "O" and sample.isna().all():
            sample = column.dropna().iloc[:_SAMPLE_ROWS]
        kind = _type_of(sample)
        # A later number may need a wider type than the first ones, and the first lists may be empty.
        item = kind.value_type if pa.types.is_list(kind) else kind
        unsure = pd.api.types.is_object_dtype(dtype) and (is_number(item) or item in (pa.bool_(), pa.null()))
        return Field(name, _type_of(column) if unsure else kind)

    def _restore(self, new: pa.Table, schema: Schema, rows: Array | None) -> Any:
        old = self.data if rows is None else self.data.take(rows)
        index = old.index if len(old) == len(new) else pd.RangeIndex(len(new))
        made = {name: _column(values, schema[name]) for name, values in zip(new.column_names, new.columns)}
        columns = [made[n] if n in made else old.iloc[:, i].array.copy() for i, n in enumerate(schema.names)]
        # Each with its dtype, or pandas would guess a new one for a column of objects.
        series = (pd.Series(each, dtype=_dtype(each), copy=False) for each in columns)
        result = pd.DataFrame(dict(enumerate(series)), copy=False)
        labels = {str(label): label for label in old.columns}
        result.index = index
        result.columns = pd.Index([labels.get(name, name) for name in schema.names], name=old.columns.name)
        result.attrs = {key: value for key, value in self.data.attrs.items() if key != OWN_KEY}
        if metadata := {field.name: field.metadata() for field in schema if field.attribute}:
            result.attrs[OWN_KEY] = json.dumps(metadata)
        return result


def _are_indices(values: Array, count: int) -> bool:
    return not ((values < 0) | (values >= count) | (values > np.floor(values))).any()


def _type_of(column: Any) -> pa.DataType:
    try:
        return plain_type(to_arrow(column.to_frame("")).schema.types[0])
    except Exception:  # A column of any objects is harmless until a stage reads it.
        return pa.opaque(pa.null(), "mixed objects", "pandas")


def _dtype(values: Any) -> Any:
    return values.dtype.numpy_dtype if type(values) is pd.arrays.NumpyExtensionArray else values.dtype


def _column(values: pa.ChunkedArray, field: Field) -> Any:
    if is_vector(field.type):
        return VectorArray(values, field)
    if holds_struct(field.type):  # pandas would make dicts of Rows, vectors and matrices.
        return pd.array(np.fromiter(to_python(values), object, len(values)), dtype=object)
    return remember(values, field).to_pandas().array.copy()  # A merge, for one, drops `attrs`.
