"""`table.snapshots` and its kin, with the columns that Iceberg's runtime gives them."""

from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa
from pyiceberg.table import Table
from pyiceberg.table.snapshots import ancestors_of
from pyiceberg.types import NestedField

from firesteel.core.spark_schema import schema_from_arrow
from firesteel.sql.catalogs.iceberg.manifests import Entry
from firesteel.sql.catalogs.iceberg.scans import Contents
from firesteel.sql.catalogs.iceberg.types import arrow_type, repeated
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import from_arrow
from firesteel.sql.refusals import Unsupported
from firesteel.sql.values import TIMESTAMP

_INT, _LONG, _TEXT = pa.int32(), pa.int64(), pa.string()
_COUNTS, _BOUNDS = pa.map_(_INT, _LONG), pa.map_(_INT, pa.binary())
_OF_FILES = {
    "record_count": _LONG,
    "file_size_in_bytes": _LONG,
    **dict.fromkeys(["column_sizes", "value_counts", "null_value_counts", "nan_value_counts"], _COUNTS),
    **dict.fromkeys(["lower_bounds", "upper_bounds"], _BOUNDS),
    "split_offsets": pa.list_(_LONG),
    "equality_ids": pa.list_(_INT),
    "sort_order_id": _INT,
}


def _table(rows: Iterable[Any], **columns: tuple[pa.DataType, Callable[[Any], Any]]) -> pa.Table:
    rows = list(rows)
    return pa.table({name: pa.array(list(map(get, rows)), kind) for name, (kind, get) in columns.items()})


def _snapshots(table: Table, contents: Contents) -> pa.Table:
    return _table(
        table.metadata.snapshots,
        committed_at=(TIMESTAMP, lambda s: s.timestamp_ms * 1000),
        snapshot_id=(_LONG, lambda s: s.snapshot_id),
        parent_id=(_LONG, lambda s: s.parent_snapshot_id),
        operation=(_TEXT, lambda s: None if s.summary is None else s.summary.operation.value),
        manifest_list=(_TEXT, lambda s: s.manifest_list),
        summary=(
            pa.map_(_TEXT, _TEXT),
            lambda s: None if s.summary is None else s.summary.additional_properties,
        ),
    )


def _history(table: Table, contents: Contents) -> pa.Table:
    parents = {each.snapshot_id: each.parent_snapshot_id for each in table.metadata.snapshots}
    current = {each.snapshot_id for each in ancestors_of(table.current_snapshot(), table.metadata)}
    return _table(
        table.metadata.snapshot_log,
        made_current_at=(TIMESTAMP, lambda e: e.timestamp_ms * 1000),
        snapshot_id=(_LONG, lambda e: e.snapshot_id),
        parent_id=(_LONG, lambda e: parents.get(e.snapshot_id)),
        is_current_ancestor=(pa.bool_(), lambda e: e.snapshot_id in current),
    )


def _refs(table: Table, contents: Contents) -> pa.Table:
    refs = table.metadata.refs
    return _table(
        refs,
        name=(_TEXT, str),
        type=(_TEXT, lambda name: refs[name].snapshot_ref_type.value.upper()),
        snapshot_id=(_LONG, lambda name: refs[name].snapshot_id),
        max_reference_age_in_ms=(_LONG, lambda name: refs[name].max_ref_age_ms),
        min_snapshots_to_keep=(_INT, lambda name: refs[name].min_snapshots_to_keep),
        max_snapshot_age_in_ms=(_LONG, lambda name: refs[name].max_snapshot_age_ms),
    )


def _files(entries: Iterable[Entry], contents: Contents) -> pa.Table:
    def getter(name: str) -> Callable[[Any], Any]:
        return lambda file: dict(value) if hasattr(value := getattr(file, name), "items") else value

    files = [entry.file for entry in entries]
    table = _table(
        files,
        content=(_INT, lambda file: int(file.content)),
        file_path=(_TEXT, getter("file_path")),
        file_format=(_TEXT, lambda file: file.file_format.name),
        spec_id=(_INT, getter("spec_id")),
        **{name: (kind, getter(name)) for name, kind in _OF_FILES.items()},
    )
    specs = contents.specs
    types = (spec.partition_type(contents.schema).fields for _, spec in sorted(specs.items()))
    fields = {f.field_id: f for each in types for f in each if arrow_type(f.field_type) != pa.null()}

    by_id = [
        {f.field_id: file.partition[n] for n, f in enumerate(specs[file.spec_id].fields)} for file in files
    ]

    def values(field: NestedField) -> pa.Array:
        given = (partition.get(field.field_id) for partition in by_id)
        kind = field.field_type
        return pa.concat_arrays([repeated(None, kind, 0), *(repeated(value, kind, 1) for value in given)])

    if not fields:
        return table
    partitions = pa.StructArray.from_arrays(
        list(map(values, fields.values())), [f.name for f in fields.values()]
    )
    return table.add_column(4, "partition", partitions)


def _data(contents: Contents) -> list[Entry]:
    return [entry for manifest, _ in contents.manifests.data() for entry in manifest.entries]


_TABLES: dict[str, Callable[[Table, Contents], pa.Table]] = {
    "snapshots": _snapshots,
    "history": _history,
    "refs": _refs,
    "files": lambda _, contents: _files([*_data(contents), *contents.manifests.deletes()], contents),
    "data_files": lambda _, contents: _files(_data(contents), contents),
    "delete_files": lambda _, contents: _files(contents.manifests.deletes(), contents),
}


def metadata_table(name: str, table: Table, contents: Contents) -> Relation:
    if name not in _TABLES:
        raise Unsupported(f"the metadata table {name}, only {', '.join(_TABLES)}")
    rows = _TABLES[name](table, contents)
    return from_arrow(rows, schema_from_arrow(rows.schema))
