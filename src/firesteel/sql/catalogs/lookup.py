"""Opens the catalog that a name's settings describe, and finds a table in it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec

from firesteel.core.errors import NotAvailable, shown, suggestion
from firesteel.sql.catalogs import hive
from firesteel.sql.catalogs.names import (
    SELECTOR,
    SESSION,
    TableName,
    catalog_settings,
    dotted,
    local_warehouse,
    resolve,
)
from firesteel.sql.catalogs.protocol import Catalog, CatalogError, MissingTable, StoredTable
from firesteel.sql.plan.relation import Relation
from firesteel.store.folder import Folder


def require_iceberg() -> None:
    if not find_spec("pyiceberg"):
        raise NotAvailable('stored tables need PyIceberg. Install it: pip install ".[iceberg]".')


def _is_hive(name: str) -> bool:
    return name == SESSION and hive.is_enabled()


def _settings(name: str) -> dict[str, str]:
    """Iceberg's quick start asks for Hive and names no metastore. Spark then makes a local one, as we do."""
    settings = catalog_settings(name)
    is_bare_hive = name == SESSION and settings.keys() <= {"", "type"} and settings.get("type") == "hive"
    return {} if is_bare_hive and not hive.hive_settings().get(hive.URIS) else settings


def catalog_of(name: str) -> Catalog:
    """Connects only when it is asked something."""
    require_iceberg()
    if _is_hive(name):
        from firesteel.sql.catalogs.hive.catalog import HiveCatalog

        return HiveCatalog()
    from firesteel.sql.catalogs.iceberg.catalog import iceberg_catalog

    return iceberg_catalog(name, _settings(name))


def may_hold_tables(name: str) -> bool:
    """False if that is plain without PyIceberg, which a script that only misspells a view should not need."""
    return bool(_settings(name)) or _is_hive(name) or Folder(local_warehouse(name)).exists()


def find_table(name: str | Sequence[str]) -> StoredTable | None:
    resolved = resolve(name)
    if may_hold_tables(resolved.catalog):
        return catalog_of(resolved.catalog).find(resolved)
    if resolved.catalog != SESSION and SELECTOR.fullmatch(resolved.table):  # such as db.table.snapshots
        return find_table([SESSION, resolved.catalog, *resolved.identifier])
    return None


def stored_table(name: str | Sequence[str]) -> StoredTable:
    if (table := find_table(name)) is None:
        raise missing(resolve(name))
    return table


def name_or_path(text: str) -> StoredTable:
    """What `format("iceberg").load` is given. As in Spark, a slash makes it a path."""
    if "/" not in text:
        return stored_table(text)
    require_iceberg()
    from firesteel.sql.catalogs.iceberg.paths import table_at

    return table_at(text)


def read_table(name: str | Sequence[str], options: Mapping[str, str]) -> Relation:
    return stored_table(name).read(options)


def missing(name: TableName) -> MissingTable:
    if not may_hold_tables(name.catalog):
        return MissingTable(
            f"there is no table {shown(str(name), 200)}. Its catalog has no settings, and there is no "
            f"{local_warehouse(name.catalog)}. Set spark.sql.catalog.{name.catalog} and its type and uri, "
            "or write the table first."
        )
    catalog, fix = catalog_of(name.catalog), ""
    with suppress(CatalogError):  # Listing may be denied.
        if tables := catalog.tables(name.namespace):
            fix = suggestion(name.table, tables)
        elif others := [dotted(each) for each in catalog.namespaces() if each != name.namespace]:
            wanted = dotted(name.namespace)
            fix = f"The namespace {shown(wanted)} is missing or empty. {suggestion(wanted, others)}"
    return MissingTable(f"there is no table {shown(str(name), 200)} in {catalog}. {fix}".strip())
