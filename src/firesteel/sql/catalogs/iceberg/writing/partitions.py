"""The partitioning of a new table, and rows sorted into a table's partitions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.types import is_temporal, is_timestamp
from pyiceberg.partitioning import PARTITION_FIELD_ID_START, PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import DayTransform, UnknownTransform, VoidTransform, parse_transform
from pyiceberg.typedef import Record

from firesteel.core.errors import AnalysisException, shown, suggestion
from firesteel.core.memory import BlockStore
from firesteel.core.threads import parallel_map
from firesteel.sql.catalogs.definitions import Partitioning
from firesteel.sql.catalogs.iceberg.table import IcebergTable
from firesteel.sql.catalogs.iceberg.writing.metrics import column_of
from firesteel.sql.catalogs.protocol import StoredTable
from firesteel.sql.refusals import Unsupported

Values = tuple[Any, ...]  # of a partition, as manifests hold them


def new_spec(parts: Sequence[Partitioning], schema: Schema, replaced: TableMetadata | None) -> PartitionSpec:
    """A field that the replaced table once had keeps its id."""
    older = [field for spec in (replaced.partition_specs if replaced else ()) for field in spec.fields]
    known = {(field.source_id, str(field.transform)): field.field_id for field in older}
    fresh = count(((replaced and replaced.last_partition_id) or PARTITION_FIELD_ID_START - 1) + 1)
    fields: dict[tuple[int, str], PartitionField] = {}
    for part in parts:
        try:
            source = schema.find_field(part.column, case_sensitive=False)
        except ValueError:
            fix = suggestion(part.column, (field.name for field in schema.fields))
            raise AnalysisException(
                f"there is no column {shown(part.column)} to partition by. {fix}"
            ) from None
        transform = parse_transform(part.transform + (f"[{part.size}]" if part.size else ""))
        if not (source.field_type.is_primitive and transform.can_transform(source.field_type)):
            raise AnalysisException(
                f"the table cannot be partitioned by {part}, as the column is {source.field_type}. Cast it."
            )
        suffix = {"identity": "", "truncate": "_trunc"}.get(part.transform, f"_{part.transform}")
        name, key = f"{schema.find_column_name(source.field_id)}{suffix}", (source.field_id, str(transform))
        use = source.field_id, "time" if hasattr(transform, "granularity") else part.transform
        if use in fields:
            raise AnalysisException(f"partitioning by {part} repeats an earlier field. Keep one of them.")
        if suffix and name in schema.column_names:
            raise AnalysisException(
                f"partitioning by {part} needs the name {shown(name)}. Rename that column."
            )
        fields[use] = PartitionField(source.field_id, known.get(key) or next(fresh), transform, name)
    return PartitionSpec(*fields.values())


def partitioning_in(table: StoredTable) -> list[Partitioning]:
    if not isinstance(table, IcebergTable):
        return list(map(Partitioning, table.partition_columns))
    schema, parts = table.table.schema(), []
    for field in table.table.spec().fields:
        transform, _, size = str(field.transform).rstrip("]").partition("[")
        parts.append(
            Partitioning(str(schema.find_column_name(field.source_id)), transform, int(size or 0) or None)
        )
    return [part for part in parts if part.transform != "void"]


def identity_of(values: Iterable[Any]) -> str:
    """Equal for equal partitions, even those of NaN."""
    return repr(list(values))


def values_of(partition: Record) -> Values:
    return tuple(partition[place] for place in range(len(partition)))


def by_partition(
    tables: Iterable[pa.Table], spec: PartitionSpec, schema: Schema
) -> Iterator[tuple[Values, Iterable[pa.RecordBatch]]]:
    """Each partition once, with its rows in their order. They wait on disk beyond the memory budget."""
    if unknown := [f.transform for f in spec.fields if isinstance(f.transform, UnknownTransform)]:
        raise Unsupported(f"the partition transform {shown(repr(unknown[0]))}")
    runs: dict[str, tuple[Values, list[tuple[int, int, int]]]] = {}

    def sorted_tables() -> Iterator[pa.Table]:
        done = parallel_map(lambda table: _sorted(table, spec, schema), tables)
        for number, (table, found) in enumerate(done):
            for values, start, length in found:
                runs.setdefault(identity_of(values), (values, []))[1].append((number, start, length))
            yield table

    store = BlockStore(sorted_tables())
    kept = list(store)
    for values, spans in runs.values():
        yield values, (batch for n, *span in spans for batch in kept[n].slice(*span).to_batches())


def _sorted(table: pa.Table, spec: PartitionSpec, schema: Schema) -> tuple[pa.Table, list[Any]]:
    """Also gives the values, start and length of each partition's run."""
    keys, codes = [_key(table, field, schema) for field in spec.fields], np.zeros(len(table), np.int64)
    for key in keys:
        own = key.dictionary_encode("encode")
        both = pa.array(codes * len(own.dictionary) + own.indices.to_numpy()).dictionary_encode()
        codes = both.indices.to_numpy().astype(np.int64)
    lengths = np.bincount(codes)
    starts = np.cumsum(lengths) - lengths
    order = np.argsort(codes.astype(np.min_scalar_type(len(lengths))), kind="stable")  # by radix, if narrow
    values = zip(*(key.take(order[starts]).to_pylist() for key in keys))
    is_sorted = (codes[1:] >= codes[:-1]).all()
    return table if is_sorted else table.take(order), list(zip(values, starts.tolist(), lengths.tolist()))


def _key(table: pa.Table, field: PartitionField, schema: Schema) -> pa.Array:
    if isinstance(field.transform, VoidTransform):
        return pa.nulls(len(table), pa.int32())
    column = column_of(table, schema, field.source_id).combine_chunks()
    if isinstance(field.transform, DayTransform):  # PyIceberg's is a day out for some times before 1970.
        column = column.view(pa.timestamp("us")).cast(pa.date32()) if is_timestamp(column.type) else column
    key = field.transform.pyarrow_transform(schema.find_type(field.source_id))(column)
    return key.view(f"int{key.type.bit_width}") if is_temporal(key.type) else key
