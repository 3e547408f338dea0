"""Parquet files, read a block at a time and only in the columns that are needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from firesteel.core.block import Block, block_spans
from firesteel.core.schema import Field, Schema
from firesteel.core.spark_schema import schema_from_arrow
from firesteel.core.threads import thread_count
from firesteel.sql.formats.columnar import check_unchanged, checked_outputs, described, opened
from firesteel.sql.formats.files import check_options
from firesteel.sql.formats.parquet_scans import OWN_COLUMNS, ParquetScan, Stored
from firesteel.sql.plan import duck
from firesteel.sql.plan.fusion.scans import KEY, POSITION, Fusible, Select
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import conform, is_read_alike, positions, recut
from firesteel.sql.values import TIMESTAMP
from firesteel.store.location import Location

if TYPE_CHECKING:
    from firesteel.sql.plan.fusion.statement import Statement


def read(paths: Sequence[Location], schema: Schema | None, options: Mapping[str, str]) -> Relation:
    check_options(options, "Parquet")
    files = described(_File, paths)
    outputs = checked_outputs(files, schema)
    fields = {output.slot: output.field for output in outputs}

    return Relation(_Files(files, fields), outputs)


class _Files(Fusible):
    def __init__(self, files: Sequence["_File"], fields: Mapping[str, Field]) -> None:
        self._files, self._fields = files, fields

    def __call__(self, slots: Sequence[str]) -> Iterator[Block]:
        first_key = 0
        for file in self._files:
            yield from file.blocks({slot: self._fields[slot] for slot in slots}, first_key)
            first_key += file.footer.num_rows

    def select(self, statement: "Statement", fields: Sequence[Field], in_order: bool) -> Select | None:
        wanted = {f.name: self._fields[f.name] for f in fields if f not in (POSITION, KEY)}
        if not all(file.suits_duckdb(wanted.values()) for file in self._files):
            return None
        for file in self._files:
            check_unchanged(file.path)
        columns = [(wanted[f.name].name if f.name in wanted else None, f) for f in fields]
        return statement.scanning(ParquetScan([Stored(f.path, f.footer) for f in self._files], columns))


class _File:
    def __init__(self, path: Location) -> None:
        self.path = path.pinned()
        with opened(path, "Parquet") as stream:
            file = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
            self.footer, fields = file.metadata, schema_from_arrow(file.schema_arrow)
            instants = {column.path for column in file.schema if column.physical_type == "INT96"}
            self._as_stored = {f.name: f.type for f in file.schema_arrow if f.name not in instants}
            lowered = [name.lower() for name in file.schema_arrow.names]
        if len({*lowered, *OWN_COLUMNS}) < len(lowered) + len(OWN_COLUMNS):
            self._as_stored = {}
        self.schema = Schema(replace(f, type=TIMESTAMP) if f.name in instants else f for f in fields)
        groups = map(self.footer.row_group, range(self.footer.num_row_groups))
        chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
        self.spans = block_spans(self.footer.num_rows, sum(chunk.num_values for chunk in chunks))
        # Text that takes under two bytes a row is a few categories, which are far cheaper as a dictionary.
        self.varied = {
            c.path_in_schema for c in chunks if c.total_uncompressed_size > 2 * c.num_values + 4096
        }

    def suits_duckdb(self, fields: Iterable[Field]) -> bool:
        stored = self._as_stored
        return bool(stored) and all(
            f.name in stored and duck.type_sql(f.type) and is_read_alike(stored[f.name], f.type)
            for f in fields
        )

    def blocks(self, fields: Mapping[str, Field], first_key: int) -> Iterator[Block]:
        names = {slot: self.schema[f.name].name for slot, f in fields.items() if f.name in self.schema}
        check_unchanged(self.path)
        with opened(self.path, "Parquet") as stream:
            tables = self._tables(stream, list(dict.fromkeys(names.values())))
            for (start, stop), table in zip(self.spans, tables):
                columns = {
                    slot: conform(table[names[slot]], f.type)
                    if slot in names
                    else pa.nulls(stop - start, f.type)
                    for slot, f in fields.items()
                }
                yield Block(columns, positions(first_key + start, first_key + stop))

    def _tables(self, stream: pa.NativeFile, names: list[str]) -> Iterator[pa.Table]:
        sizes = [stop - start for start, stop in self.spans]
        if not names or not sizes:
            yield from (pa.table({}) for _ in sizes)
            return
        coded = [name for name in names if self.schema[name].type == pa.string() and name not in self.varied]
        options = {"metadata": self.footer, "read_dictionary": coded, "coerce_int96_timestamp_unit": "us"}
        file = pq.ParquetFile(stream, pre_buffer=False, **options)
        yield from recut(file.iter_batches(max(sizes), columns=names, use_threads=thread_count() > 1), sizes)
