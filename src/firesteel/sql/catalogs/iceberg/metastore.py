"""PyIceberg's Hive catalog, over the same connection as Hive's own tables."""

from typing import Any

from hive_metastore.ttypes import GetTableRequest, NoSuchObjectException
from pyiceberg.catalog import hive
from pyiceberg.exceptions import NoSuchIcebergTableError, NoSuchPropertyException, NoSuchTableError
from pyiceberg.table import Table

from firesteel.sql.catalogs.hive.metastore import Metastore
from firesteel.sql.catalogs.iceberg.files import WithOurFiles


class HiveCatalog(WithOurFiles, hive.HiveCatalog):
    def __init__(self, name: str, **settings: str) -> None:
        # Only Hive 4 knows a timestamp with a zone, and Iceberg does not read Hive's copy of the columns.
        super().__init__(name, **{"hive.hive2-compatible": "true", **settings})

    @staticmethod
    def _create_hive_client(properties: dict[str, str]) -> Any:
        return Metastore(properties.get("uri"), properties)

    def _get_hive_table(self, open_client: Any, database_name: str, table_name: str) -> Any:
        """Hive 4.0.1 dropped the call that PyIceberg makes."""
        try:
            return open_client.get_table_req(GetTableRequest(database_name, table_name)).table
        except NoSuchObjectException:
            raise NoSuchTableError(f"{database_name}.{table_name}") from None

    def _convert_hive_into_iceberg(self, table: Any) -> Table:
        try:
            return super()._convert_hive_into_iceberg(table)
        except NoSuchPropertyException:
            raise NoSuchIcebergTableError(f"{table.dbName}.{table.tableName} is a Hive table") from None
