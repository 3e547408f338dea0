"""From a name to the catalog or table that a statement may change. Only Iceberg's can be."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.catalogs.lookup import catalog_of
from firesteel.sql.catalogs.names import resolve
from firesteel.sql.plan.views import views
from firesteel.sql.refusals import Unsupported

if TYPE_CHECKING:
    from firesteel.sql.catalogs.iceberg.catalog import IcebergCatalog
    from firesteel.sql.catalogs.iceberg.writing.targets import Target


def changeable(catalog: str) -> "IcebergCatalog":
    """A metastore holds Iceberg's tables beside Hive's."""
    found: Any = catalog_of(catalog)
    return getattr(found, "iceberg", found)


def target_of(name: str, provider: str | None = "iceberg") -> "Target":
    """`provider` is the format that was asked for, should the table be created."""
    resolved = resolve(name)
    catalog, iceberg = catalog_of(resolved.catalog), changeable(resolved.catalog)
    from firesteel.sql.catalogs.iceberg.table import IcebergTable
    from firesteel.sql.catalogs.iceberg.writing.targets import Target

    _check_name(resolved.identifier)
    table = catalog.find(resolved)
    if table is not None and not isinstance(table, IcebergTable):
        raise Unsupported(f"changing the Hive table {shown(str(resolved), 200)}, only Iceberg tables")
    if table is None and hasattr(catalog, "iceberg") and provider != "iceberg":
        raise AnalysisException(
            f"{shown(str(resolved), 200)} would be a Hive table, and only Iceberg tables can be written "
            "without Spark. Say USING iceberg, using('iceberg') or format('iceberg')."
        )
    if table and table.selector:
        raise Unsupported(
            f"changing {shown(str(resolved), 200)}, which is a branch, a tag or a table's metadata"
        )
    return Target(iceberg, resolved, table)


def existing_target(name: str) -> "Target":
    """As in a query, a view hides a table of its name."""
    if name in views:
        raise AnalysisException(f"{shown(name)} is a view, which cannot be written to. Name a stored table.")
    return target_of(name)


def _check_name(parts: Sequence[str]) -> None:
    """Each part may become a folder."""
    if any(set(part) & set("/\\\0") or not part.strip(". ") for part in parts):
        raise AnalysisException(
            f"{shown('.'.join(parts), 200)} is not a table's name. Write catalog.database.table, not a path."
        )
