"""One Iceberg table as it was loaded, and the snapshot that a read of it chooses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pyiceberg.table import Table

from firesteel.core.spark_schema import schema_from_arrow
from firesteel.sql.catalogs.names import TableName
from firesteel.sql.catalogs.protocol import StoredTable
from firesteel.sql.catalogs.travel import travel_of
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import from_arrow

if TYPE_CHECKING:
    from firesteel.sql.catalogs.iceberg.catalog import IcebergCatalog


def split_selector(name: TableName) -> tuple[TableName, str] | None:
    if name.namespace and re.fullmatch("snapshots|history|refs|files", name.table):
        return TableName(name.catalog, name.namespace[:-1], name.namespace[-1]), name.table
    return None


@dataclass(frozen=True)
class IcebergTable(StoredTable):
    name: TableName
    table: Table
    catalog: "IcebergCatalog | None"  # None if it was loaded from a path
    selector: str | None = None

    def selecting(self, selector: str) -> "IcebergTable":
        return replace(self, selector=selector)

    def read(self, options: Mapping[str, str]) -> Relation:
        rows = self.table.scan(snapshot_id=travel_of(options, None).snapshot).to_arrow()
        return from_arrow(rows, schema_from_arrow(rows.schema))
