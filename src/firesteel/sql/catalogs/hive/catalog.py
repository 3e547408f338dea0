"""The session's own catalog, when that is a Hive metastore."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from hive_metastore.ttypes import GetTableRequest, NoSuchObjectException

from firesteel.sql.catalogs.hive.metastore import Metastore
from firesteel.sql.catalogs.hive.table import HiveTable
from firesteel.sql.catalogs.names import SESSION, Namespace, TableName, catalog_settings
from firesteel.sql.catalogs.protocol import Catalog, StoredTable

if TYPE_CHECKING:
    from firesteel.sql.catalogs.iceberg.catalog import IcebergCatalog


class HiveCatalog(Catalog):
    def __init__(self) -> None:
        self._metastore = Metastore()

    def __str__(self) -> str:
        return str(self._metastore)

    @cached_property
    def iceberg(self) -> "IcebergCatalog":
        """For the Iceberg tables among Hive's. They are in the same metastore, unless the settings differ."""
        from firesteel.sql.catalogs.iceberg.catalog import iceberg_catalog

        return iceberg_catalog(SESSION, catalog_settings(SESSION) or {"type": "hive"})

    def find(self, name: TableName) -> StoredTable | None:
        if len(name.namespace) != 1:  # such as db.table.snapshots
            return self.iceberg.find(name)
        record = None
        with self._metastore as client, suppress(NoSuchObjectException):
            record = client.get_table_req(GetTableRequest(*name.identifier)).table
        if record is None:
            return self.iceberg.find(name) if catalog_settings(SESSION) else None
        if (record.parameters or {}).get("table_type", "").lower() == "iceberg":
            return self.iceberg.find(name)
        return HiveTable(TableName(SESSION, (record.dbName,), record.tableName), record, self._metastore)

    def namespaces(self, parent: Namespace = ()) -> list[Namespace]:
        with self._metastore as client:
            return [] if parent else [(name,) for name in sorted(client.get_all_databases())]

    def tables(self, namespace: Namespace) -> list[str]:
        if len(namespace) != 1:
            return []
        with self._metastore as client:
            return sorted(client.get_all_tables(namespace[0]))
