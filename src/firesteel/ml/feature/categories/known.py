"""The categories that an encoder has learned: texts, or else whole numbers."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.counting import encode
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.hashing import Lookup
from firesteel.core.schema import Field, Schema, is_number
from firesteel.core.text import as_text, value_at
from firesteel.core.tracing import primitive
from firesteel.ml import columns
from firesteel.ml.util import sql_text
from firesteel.store.folder import Folder


def category_field(schema: Schema, name: str) -> Field:
    field = schema[name]
    if pa.types.is_nested(field.type) or isinstance(field.type, pa.BaseExtensionType):
        raise columns.WrongType(field, "text or a number", "Use a column of single values.")
    return field


def holds_numbers(field: Field) -> bool:
    """Decimals count as text, which keeps all of their digits."""
    return pa.types.is_integer(field.type) or pa.types.is_floating(field.type)


def read_categories(block: Block, field: Field) -> tuple[pa.Array, Array]:
    """To learn from: candidates, with null for NaN, and each row's position among them."""
    candidates, codes = encode(_column(block, field.name))
    if not holds_numbers(field):
        return category_texts(candidates, field.name), codes
    numbers, others = _whole_numbers(candidates)
    if others.any() and (bad := np.append(others, False)[codes]).any():
        fix = "Categories are texts or whole numbers: cast it to string, or use Bucketizer."
        columns.refuse_value(block, field.name, bad, fix)
    return numbers, codes


def category_texts(values: pa.Array, name: str) -> pa.Array:
    """A column's distinct values as text that can be saved, and can name a slot."""
    try:
        (texts := as_text(values)).validate(full=True)
    except pa.ArrowInvalid:
        raise IllegalArgumentException(
            f"column {shown(name)} holds bytes that are not UTF-8 text. Decode them, or use hex() on them."
        ) from None
    return texts


def shown_category(block: Block, name: str, row: int) -> str:
    values = block.columns[name]
    return shown(value_at(values, row) if isinstance(values, pa.Array) else block.numbers(name)[row])


def _column(block: Block, name: str) -> pa.Array:
    values = block.columns[name]
    values = values if isinstance(values, pa.Array) else pa.array(values)
    return values.cast(pa.int64()) if pa.types.is_signed_integer(values.type) else values


def _whole_numbers(values: pa.Array) -> tuple[pa.Array, Array]:
    """As int64 with null for the rest, and which of the rest are not NaN."""
    if pa.types.is_integer(values.type) and values.type != pa.uint64():
        return values.cast(pa.int64()), np.zeros(len(values), bool)
    numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**63)
    return pa.array(np.where(whole, numbers, 0).astype(np.int64), mask=~whole), ~whole & ~np.isnan(numbers)


class Known:
    """A table about them has a row for each, then one for unseen values, and a last for null and NaN."""

    def __init__(self, values: pa.Array) -> None:
        self.values, self.are_numbers = values, values.type == pa.int64()
        self.unseen, self.missing = len(values), len(values) + 1

    def __reduce__(self) -> tuple[Any, ...]:
        return Known, (self.values,)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.values)

    def field(self, schema: Schema, name: str) -> Field:
        """Text in the place of numbers, or the reverse, would quietly make every value unseen."""
        field = category_field(schema, name)
        fits = is_number(field.type) if self.are_numbers else not holds_numbers(field)
        if not fits and field.type != pa.null():
            raise columns.WrongType(
                field, "a number" if self.are_numbers else "text", "Cast it as in training."
            )
        return field

    @primitive
    def find(self, block: Block, name: str) -> Array:
        """Each row's place in the table."""
        values = _column(block, name)
        if values.type in ((pa.int64(),) if self.are_numbers else (pa.string(), pa.large_string())):
            return self._lookup.find(values, null=self.missing)
        candidates, codes = encode(values)
        if self.are_numbers:
            numbers, others = _whole_numbers(candidates)
            found = np.where(others, self.unseen, self._lookup.find(numbers, null=self.missing))
        else:
            found = self._lookup.find(category_texts(candidates, name), null=self.missing)
        return np.append(found, np.int32(self.missing)).take(codes)

    def texts(self) -> pa.Array:
        return self.values.cast(pa.large_string())

    def text_sql(self, name: str) -> str:
        """SQL that spells a column's values as `texts` does, with null for a missing one."""
        column = sql_text.name(name)
        if not self.are_numbers:
            return f"CAST({column} AS STRING)"
        whole, other = f"TRY_CAST({column} AS BIGINT)", f"nullif(CAST({column} AS STRING), 'NaN')"
        return f"if({column} = {whole}, CAST({whole} AS STRING), {other})"


Table = tuple[Known, Mapping[str, Array]]  # the categories, and named columns of numbers about them


def write_tables(folder: Folder, tables: Sequence[Table], name: str = "data") -> None:
    """A row for each encoded column."""

    def lists(arrays: Sequence[pa.Array]) -> pa.Array:
        return pa.LargeListArray.from_arrays(np.cumsum([0, *map(len, arrays)]), pa.concat_arrays(arrays))

    cells = {
        "categories": lists([known.texts() for known, _ in tables]),
        "areNumbers": [known.are_numbers for known, _ in tables],
        **{key: lists([pa.array(numbers[key]) for _, numbers in tables]) for key in tables[0][1]},
    }
    folder.write_table(pa.table(cells), name)


def read_tables(folder: Folder, keys: Sequence[str], name: str = "data") -> list[Table]:
    stored, tables = folder.read_table(name), list[Table]()
    for row in range(len(stored)):
        kind = pa.int64() if stored["areNumbers"][row].as_py() else pa.large_string()
        known = Known(stored["categories"][row].values.cast(kind))
        numbers = {key: stored[key][row].values.cast(pa.float64()).to_numpy() for key in keys}
        if known.values.null_count or any(len(each) != known.missing + 1 for each in numbers.values()):
            raise ValueError("its categories do not match their numbers")
        tables.append((known, numbers))
    return tables
