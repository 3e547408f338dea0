"""A frame's rows in a table's columns, by the casts that Spark allows when it stores a value."""

from collections.abc import Callable, Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.types import is_date, is_integer, is_list, is_map, is_nested, is_struct, is_timestamp
from pyiceberg import types
from pyiceberg.schema import Schema as TableSchema

from firesteel.core.block import Block
from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown, suggestion
from firesteel.core.schema import Field, Schema, is_number, is_vector
from firesteel.core.threads import parallel_map
from firesteel.sql.catalogs.iceberg.writing import vectors
from firesteel.sql.catalogs.iceberg.writing.schemas import check_distinct, stored_type
from firesteel.sql.expressions.casts import try_cast
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.terms import Term
from firesteel.sql.plan import operators
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import from_arrow, lists_like
from firesteel.sql.types import simple_name

Convert = Callable[[pa.Array], pa.Array]


def fitted(relation: Relation, schema: TableSchema, *, by_name: bool) -> Iterator[pa.RecordBatch]:
    """Columns that do not fit are refused at once. The rows are computed as they are asked for."""
    kind = pa.struct((field.name, field.type) for field in relation.schema)
    convert, stored = _struct(kind, schema.as_struct(), "", by_name), [o.stored for o in relation.outputs]

    def pieces(block: Block) -> Iterator[pa.StructArray]:
        return vectors.in_pieces(
            pa.StructArray.from_arrays(list(map(block.arrow, stored)), fields=list(kind))
        )

    def batches() -> Iterator[pa.RecordBatch]:
        blocks = filter(len, relation.blocks(list(dict.fromkeys(field.name for field in stored))))
        rows = chain.from_iterable(parallel_map(pieces, blocks))
        yield from map(pa.RecordBatch.from_struct_array, parallel_map(convert, rows))

    return batches()


def _converter(kind: pa.DataType, to: types.IcebergType, name: str, by_name: bool) -> Convert:
    stored = stored_type(to)
    if kind == pa.null() and isinstance(to, types.StructType):  # Its fields may be NOT NULL.
        empty = pa.struct((field.name, kind) for field in to.fields)
        convert = _struct(empty, to, f"{name}.", by_name)
        return lambda values: convert(pa.nulls(len(values), empty))
    if kind == pa.null():
        return lambda values: pa.nulls(len(values), stored)
    if is_vector(kind):
        if isinstance(to, types.ListType):
            convert = _converter(vectors.DOUBLES, to, name, by_name)
            return lambda values: convert(vectors.arrays_of(values, name))
    elif is_struct(kind) and isinstance(to, types.StructType):
        return _struct(kind, to, f"{name}.", by_name)
    elif is_list(kind) and isinstance(to, types.ListType):
        item = _field(kind.value_type, to.element_field, f"{name}.element", by_name)
        return lambda values: lists_like(values, item(values.flatten(), 0), stored)
    elif is_map(kind) and isinstance(to, types.MapType):
        key = _field(kind.key_type, to.key_field, f"{name}.key", by_name)
        value = _field(kind.item_type, to.value_field, f"{name}.value", by_name)
        return lambda values: _maps(vectors.as_entries(values), key, value, stored)
    elif kind == stored and not is_nested(kind):
        return lambda values: values
    elif _may_cast(kind, stored):
        return lambda values: _cast(values, stored, name)
    raise AnalysisException(
        f"column {shown(name)} is {simple_name(kind)}, and the table's is {simple_name(stored)}. Cast it."
    )


def _field(
    kind: pa.DataType, to: types.NestedField, name: str, by_name: bool
) -> Callable[[pa.Array, int], pa.Array]:
    """The function also takes the number of nulls that only stand for a null struct around the field."""
    convert = _converter(kind, to.field_type, name, by_name)

    def checked(values: pa.Array, excused: int) -> pa.Array:
        if to.required and values.null_count > excused:
            raise IllegalArgumentException(
                f"column {shown(name)} holds null, and the table's is NOT NULL. Fill or drop those rows."
            )
        values = convert(values)
        if to.required and values.null_count and not is_nested(values.type):  # Parquet's writer refuses them.
            return pa.Array.from_buffers(
                values.type, len(values), [None, *values.buffers()[1:]], 0, values.offset
            )
        return values

    return checked


def _struct(kind: pa.DataType, to: types.StructType, prefix: str, by_name: bool) -> Convert:
    given, wanted = ([prefix + field.name for field in fields] for fields in (kind, to.fields))
    places = _places(given, wanted) if by_name else range(len(given))
    if len(places) != len(wanted):
        raise AnalysisException(
            f"the data has {len(given)} columns, {shown(given)}, where the table has {len(wanted)}, "
            f"{shown(wanted)}. They are matched by position."
        )
    parts = [_field(kind[n].type, field, name, by_name) for n, field, name in zip(places, to.fields, wanted)]
    fields = list(stored_type(to))

    def convert(values: pa.Array) -> pa.Array:
        children, nulls = values.flatten(), values.null_count
        columns = [part(children[place], nulls) for part, place in zip(parts, places)]
        return pa.StructArray.from_arrays(columns, fields=fields, mask=values.is_null() if nulls else None)

    return convert


def _places(given: list[str], wanted: list[str]) -> list[int]:
    check_distinct(given)
    places, known = {name.lower(): place for place, name in enumerate(given)}, set(map(str.lower, wanted))
    if extra := [name for name in given if name.lower() not in known]:
        raise AnalysisException(
            f"the table has no column {shown(extra[0])}. {suggestion(extra[0], wanted)} "
            "Drop or rename it, or replace the table."
        )
    if missing := [name for name in wanted if name.lower() not in places]:
        raise AnalysisException(
            f"the data lacks the table's column {shown(missing[0])}. Add it, if only as null."
        )
    return [places[name.lower()] for name in wanted]


def _maps(
    lists: pa.Array, key: Callable[..., pa.Array], value: Callable[..., pa.Array], stored: pa.DataType
) -> pa.Array:
    keys, values = lists.flatten().flatten()
    entry = stored.field(0)
    entries = pa.StructArray.from_arrays([key(keys, 0), value(values, 0)], fields=list(entry.type))
    return lists_like(lists, entries, pa.list_(entry)).view(stored)


def _may_cast(kind: pa.DataType, to: pa.DataType) -> bool:
    if to == pa.string():
        return not is_nested(kind) and not pa.types.is_duration(kind) and not pa.types.is_interval(kind)
    return all(map(is_number, (kind, to))) or all(is_date(each) or is_timestamp(each) for each in (kind, to))


def _cast(values: pa.Array, to: pa.DataType, name: str) -> pa.Array:
    """A value that does not fit is an error, where a plain cast would wrap it or give null."""
    if is_integer(values.type) and is_integer(to) and values.type.bit_width < to.bit_width:
        return values.cast(to)
    rows = from_arrow(pa.table([values], [name]), Schema([Field(name, values.type)]))
    item = Item(try_cast(Term.of(rows.outputs[0]), to), Field(name, to))
    result = operators.project(rows, [item]).table().column(0).combine_chunks()
    if result.null_count > values.null_count:
        value = values.filter(pc.and_(result.is_null(), values.is_valid()))[0].as_py()
        raise IllegalArgumentException(
            f"column {shown(name)} holds {value}, which does not fit the table's {simple_name(to)}. "
            "Filter such rows out, or replace the table."
        )
    return result
