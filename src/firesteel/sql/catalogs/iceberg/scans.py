"""The rows of one snapshot, as blocks or as a part of a DuckDB query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import TYPE_CHECKING, cast

import numpy as np
import pyarrow as pa
from pyiceberg import types
from pyiceberg.manifest import DataFile
from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot

from firesteel.core.arrays import Array
from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.remembered import remembered
from firesteel.core.schema import Field
from firesteel.core.threads import parallel_map
from firesteel.sql.catalogs.iceberg.data_files import ParquetFile, TableFile, table_file
from firesteel.sql.catalogs.iceberg.deletes import Deletes
from firesteel.sql.catalogs.iceberg.files import Files
from firesteel.sql.catalogs.iceberg.manifests import Entry, Manifests, entries_of
from firesteel.sql.catalogs.iceberg.pruning import Pruner
from firesteel.sql.catalogs.iceberg.types import CONVERTED, Stored, schema_of
from firesteel.sql.formats import parquet_scans
from firesteel.sql.plan import duck
from firesteel.sql.plan.fusion.scans import KEY, POSITION, Condition, Select, Skipping
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import conform, is_read_alike, outputs_of, positions

if TYPE_CHECKING:
    from firesteel.sql.plan.fusion.statement import Statement

_SMALL_BYTES = 1 << 22


class Contents:
    """A snapshot under a schema. It keeps what has been learned of the files, for every filter and pass."""

    def __init__(self, table: Table, snapshot: Snapshot | None, schema: Schema) -> None:
        self.schema, self.specs, self._table, self._io = schema, table.specs(), table, cast(Files, table.io)
        self.manifests = Manifests(snapshot and snapshot.manifest_list, self._io)
        self.outputs = outputs_of(schema_of(schema))
        self.fields = {output.slot: field for output, field in zip(self.outputs, schema.fields)}
        self._parts: dict[tuple[str, int], Part] = {}

    def relation(self, only: "Part | None" = None) -> Relation:
        return Relation(Rows(self, only=only), self.outputs)

    @remembered
    def deletes(self) -> Deletes:
        return Deletes(self.manifests.deletes(), self._table, self.opened)

    def opened(self, file: DataFile) -> TableFile:
        partition = enumerate(self.specs[file.spec_id].fields)
        constants = {f.source_id: file.partition[n] for n, f in partition if str(f.transform) == "identity"}
        mapping = self._table.properties.get("schema.name-mapping.default")
        return table_file(file, self._io.location(file.file_path), constants, mapping)

    def parts(self, pruner: Pruner | None = None) -> list["Part"]:
        kept = [each for each in self.manifests.data() if not pruner or pruner.keeps_manifest(each[0].listed)]
        return [
            self._part(entry, first + entry.start)
            for (_, first), entries in zip(kept, entries_of([manifest for manifest, _ in kept]))
            for entry in entries
            if entry.file.record_count and (not pruner or pruner.keeps_file(entry.file))
        ]

    def _part(self, entry: Entry, start: int) -> "Part":
        """Two files may share a start, if a writer miscounted the rows of a manifest."""
        if (key := (entry.file.file_path, start)) not in self._parts:
            self._parts[key] = Part(self, entry, start, self.deletes.of(entry))
        return self._parts[key]


@dataclass(eq=False)
class Part:
    """A data file. A row's key is its place among all that the snapshot's files hold."""

    contents: Contents
    entry: Entry
    start: int
    deletes: list[DataFile]

    @remembered
    def file(self) -> TableFile:
        return self.contents.opened(self.entry.file)

    def is_small(self) -> bool:
        return self.entry.file.record_count <= MAX_ROWS and self.entry.file.file_size_in_bytes <= _SMALL_BYTES

    @remembered
    def _kept_bits(self) -> Array:
        return np.packbits(self.contents.deletes.kept(self.file, self.deletes))

    def blocks(
        self, slots: Sequence[str], kinds: Sequence[pa.DataType], pruner: Pruner | None
    ) -> Iterator[Block]:
        kept = np.unpackbits(self._kept_bits).view(bool) if self.deletes else None
        for start, stop, arrays in self.file.pieces([self.contents.fields[slot] for slot in slots], pruner):
            block = Block(
                dict(zip(slots, map(conform, arrays, kinds))),
                positions(self.start + start, self.start + stop),
            )
            if len(block := block if kept is None else block.filter(kept[start:stop])):
                yield block


@dataclass(frozen=True, eq=False)
class Rows(Skipping):
    contents: Contents
    conditions: tuple[Condition, ...] = ()
    only: Part | None = None

    @property
    def whole(self) -> Contents:
        """The same for every filter of one frame."""
        return self.contents

    @property
    def testable(self) -> dict[str, types.NestedField]:
        untested = (*CONVERTED, types.BinaryType, types.FixedType, types.UnknownType)
        fields = self.contents.fields.items()
        return {
            s: f for s, f in fields if f.field_type.is_primitive and not isinstance(f.field_type, untested)
        }

    def where(self, conditions: Sequence[Condition]) -> "Rows":
        return replace(self, conditions=(*self.conditions, *conditions))

    @remembered
    def _pruner(self) -> Pruner | None:
        return Pruner(self.conditions, self.contents.schema, self.contents.specs) if self.conditions else None

    @remembered
    def parts(self) -> list[Part]:
        return [self.only] if self.only else self.contents.parts(self._pruner)

    def __call__(self, slots: Sequence[str]) -> Iterator[Block]:
        kinds = {output.slot: output.field.type for output in self.contents.outputs}
        wanted = [kinds[slot] for slot in slots]

        def blocks(part: Part) -> Iterator[Block]:
            return part.blocks(slots, wanted, self._pruner)

        # Threads share the columns of a large file, and take small files whole.
        for is_small, run in groupby(self.parts, Part.is_small):
            each = map(blocks, run)
            yield from chain.from_iterable(parallel_map(list, each) if is_small else each)

    def select(self, statement: "Statement", fields: Sequence[Field], in_order: bool) -> Select | None:
        """DuckDB reads the files itself if they have no deletes, and agree on names and types."""
        if not self.parts or any(
            part.deletes or not isinstance(part.file, ParquetFile) for part in self.parts
        ):
            return None
        files = [cast(ParquetFile, part.file) for part in self.parts]
        each = map if files[0].location.is_local else parallel_map
        wanted = [field for field in fields if field not in (POSITION, KEY)]
        names, *others = {self._names(layout, wanted) for layout in set(each(lambda f: f.layout, files))}
        if names is None or others:
            return None
        named = dict(zip((field.name for field in wanted), names))
        stored = [parquet_scans.Stored(file.location, file.footer) for file in files]
        columns = [(named.get(field.name), field) for field in fields]
        return statement.scanning(
            parquet_scans.ParquetScan(stored, columns, [part.start for part in self.parts])
        )

    def _names(self, layout: Stored, wanted: Sequence[Field]) -> tuple[str, ...] | None:
        """In a file, if DuckDB would find the right values under them."""
        lowered = [*(name.lower() for name in layout.type.names), *parquet_scans.OWN_COLUMNS]
        found = []
        for field in wanted:
            own = self.contents.fields[field.name]
            stored = layout.parts.get(own.field_id)
            if not stored or isinstance(own.field_type, CONVERTED) or not duck.type_sql(field.type):
                return None
            if not is_read_alike(stored.type, field.type):
                return None
            found.append(stored.name)
        return tuple(found) if len(set(lowered)) == len(lowered) else None
