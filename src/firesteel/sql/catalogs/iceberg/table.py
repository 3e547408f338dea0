"""One Iceberg table as it was loaded, and what a read of it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot, ancestors_of

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.provenance import Source, sources_in_snapshots
from firesteel.sql.catalogs.iceberg.plain_tables import restored
from firesteel.sql.catalogs.iceberg.scans import Contents, Rows
from firesteel.sql.catalogs.iceberg.snapshots import chosen
from firesteel.sql.catalogs.names import SELECTOR, SELECTORS, TableName, dotted
from firesteel.sql.catalogs.protocol import StoredTable
from firesteel.sql.catalogs.travel import TRAVEL_OPTIONS, Travel, travel_of
from firesteel.sql.formats.files import check_options
from firesteel.sql.plan.relation import Relation
from firesteel.sql.settings import conf, time_zone

if TYPE_CHECKING:
    from firesteel.sql.catalogs.iceberg.catalog import IcebergCatalog
    from firesteel.sql.expressions.dialect import Tree

_TUNING = ("split-size", "lookback", "file-open-cost", "vectorization-enabled", "batch-size", "locality")


def split_selector(name: TableName) -> tuple[TableName, str] | None:
    """A last part such as `snapshots` or `tag_v1` says what to read of the table before it."""
    if name.namespace and SELECTOR.fullmatch(name.table):
        return TableName(name.catalog, name.namespace[:-1], name.namespace[-1]), name.table
    return None


@dataclass(frozen=True)
class IcebergTable(StoredTable):
    name: TableName
    table: Table
    catalog: "IcebergCatalog | None"  # None if it was loaded from a path, which is then `name.table`
    selector: str | None = None

    def selecting(self, selector: str) -> "IcebergTable":
        return replace(self, selector=selector)

    @property
    def partition_columns(self) -> list[str]:
        names = (self.table.schema().find_column_name(field.source_id) for field in self.table.spec().fields)
        return list(dict.fromkeys(filter(None, names)))

    def read(self, options: Mapping[str, str]) -> Relation:
        check_options(options, "Iceberg", (*TRAVEL_OPTIONS, *_TUNING))
        name = str(self.name) if self.catalog else self.name.table
        match = SELECTOR.fullmatch(self.selector or "")
        if match and match[2]:
            if options.get(key := SELECTORS[match[2].lower()], match[3]) != match[3]:
                raise IllegalArgumentException(
                    f"{self.selector} and {key} each choose a snapshot. Pass only one."
                )
            options = {**options, key: match[3]}
        elif match is None and self.selector:
            raise IllegalArgumentException(
                f"{shown(self.selector)} is no metadata table, such as 'snapshots'."
            )
        travel = travel_of(options, time_zone())
        if travel == Travel() and (staged := conf.get("spark.wap.branch", None)):
            travel = travel._replace(ref=staged if staged in self.table.metadata.refs else None)
        snapshot, schema = chosen(self.table, name, travel)
        contents = Contents(self.table, snapshot, schema)
        if match and match[1]:
            from firesteel.sql.catalogs.iceberg.metadata_tables import metadata_table

            rows = metadata_table(match[1].lower(), self.table, contents)
            return rows.read_from(Source("table", f"{name}.{match[1].lower()}"))
        return restored(contents.relation(), snapshot, self.table.metadata).read_from(
            replace(self._source(snapshot), isLatest=travel == Travel())
        )

    def data_files(self, condition: "Tree") -> list[tuple[str, Relation]]:
        """The path and all the rows of each current file that may hold a row meeting the condition."""
        from firesteel.sql.plan.operators import where

        contents = Contents(self.table, self.table.current_snapshot(), self.table.schema())
        rows = where(contents.relation(), condition).source
        parts = rows.parts if isinstance(rows, Rows) else contents.parts()
        return [(part.entry.file.file_path, contents.relation(only=part)) for part in parts]

    def _source(self, snapshot: Snapshot | None) -> Source:
        made_from = sources_in_snapshots(
            each.summary or {} for each in ancestors_of(snapshot, self.table.metadata)
        )
        source = Source("iceberg", snapshotId=snapshot and snapshot.snapshot_id, sources=made_from)
        if self.catalog is None:
            return replace(source, paths=(self.name.table,))
        return replace(
            source, name=dotted(self.catalog.identifier(self.name.identifier)), catalog=self.name.catalog
        )
