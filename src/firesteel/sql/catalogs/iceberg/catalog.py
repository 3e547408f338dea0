"""An Iceberg catalog, from Spark's settings for it."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache

from pyiceberg import catalog as pyiceberg
from pyiceberg.exceptions import NoSuchIdentifierError, NoSuchNamespaceError, NoSuchTableError

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.sql.catalogs.iceberg.faults import explained
from firesteel.sql.catalogs.iceberg.table import IcebergTable, split_selector
from firesteel.sql.catalogs.names import Namespace, TableName, absolute, local_warehouse
from firesteel.sql.catalogs.protocol import Catalog
from firesteel.sql.refusals import Unsupported

_CLASSES = {"", "org.apache.iceberg.spark.SparkCatalog", "org.apache.iceberg.spark.SparkSessionCatalog"}
_IMPLEMENTATIONS = {
    "org.apache.iceberg.hadoop.HadoopCatalog": "hadoop",
    "org.apache.iceberg.hive.HiveCatalog": "hive",
    "org.apache.iceberg.rest.RESTCatalog": "rest",
}
_NEEDS = {"hadoop": "warehouse", "rest": "uri", "hive": None}


def iceberg_catalog(name: str, settings: Mapping[str, str]) -> "IcebergCatalog":
    """A name with no settings stands for a local catalog, in Spark's warehouse folder."""
    if (named := settings.get("", "")) not in _CLASSES:
        raise Unsupported(f"the catalog class {shown(named)}")
    if not settings:
        kind, settings = "local", {"warehouse": local_warehouse(name)}
    else:
        implementation = settings.get("catalog-impl", "")
        kind = _IMPLEMENTATIONS.get(implementation, implementation) or settings.get("type", "hive").lower()
        if kind not in _NEEDS:
            raise Unsupported(f"an Iceberg catalog of type {shown(kind)}, only rest, hive and hadoop")
        if (needed := _NEEDS[kind]) and not settings.get(needed):
            raise IllegalArgumentException(
                f"a {kind} catalog needs spark.sql.catalog.{name}.{needed}. Set it."
            )
    own = {key: value for key, value in settings.items() if key not in ("", "name")}
    if kind != "rest" and "warehouse" in own:
        own["warehouse"] = absolute(own["warehouse"])
    # A metastore's address may come from other settings, which can change.
    return IcebergCatalog(name, kind, own) if kind == "hive" else _kept(name, kind, tuple(own.items()))


@lru_cache(16)
def _kept(name: str, kind: str, settings: tuple[tuple[str, str], ...]) -> "IcebergCatalog":
    return IcebergCatalog(name, kind, dict(settings))


class IcebergCatalog(Catalog):
    def __init__(self, name: str, kind: str, settings: dict[str, str]) -> None:
        self.name, self.kind, self.settings = name, kind, settings
        self._is_announced = False

    @property
    def address(self) -> str:
        return self.settings.get("uri" if self.kind in ("rest", "hive") else "warehouse", "")

    def __str__(self) -> str:
        where = f" at {self.address}" if self.address else ""
        return f"the {self.kind} catalog {shown(self.name)}{where}"

    @cached_property
    def _client(self) -> pyiceberg.Catalog:
        if self.kind == "rest":
            from firesteel.sql.catalogs.iceberg.rest import RestCatalog

            return RestCatalog(self.name, **self.settings)
        if self.kind == "hive":
            from firesteel.sql.catalogs.iceberg.metastore import HiveCatalog

            return HiveCatalog(self.name, **self.settings)
        from firesteel.sql.catalogs.iceberg.hadoop import HadoopCatalog

        return HadoopCatalog(self.name, **self.settings)

    @contextmanager
    def calling(self) -> Iterator[pyiceberg.Catalog]:
        """PyIceberg's catalog. Inside, a fault of the network, of a login or of storage is explained."""
        with explained(str(self), self.settings):
            yield self._client

    def identifier(self, parts: tuple[str, ...]) -> tuple[str, ...]:
        """Of a table or a namespace. A local catalog ignores case, as a metastore does."""
        return tuple(part.lower() for part in parts) if self.kind in ("local", "hive") else parts

    def announce_write(self) -> None:
        """Says once where the tables of a local catalog go."""
        if self.kind == "local" and not self._is_announced:
            self._is_announced = True
            print(
                f"Firesteel: the catalog {shown(self.name)} has no spark.sql.catalog.{self.name} settings, "
                f"so its Iceberg tables are kept in {self.address}",
                file=sys.stderr,
            )

    def find(self, name: TableName) -> IcebergTable | None:
        """The name may end in a selector, such as `.snapshots` or `.tag_v1`."""
        if (table := self.load(name)) is None and (split := split_selector(name)):
            table = self.load(split[0])
            return table and table.selecting(split[1])
        return table

    def load(self, name: TableName) -> IcebergTable | None:
        if self.kind == "hive" and len(name.namespace) != 1:
            return None
        with (
            self.calling() as client,
            suppress(NoSuchTableError, NoSuchNamespaceError, NoSuchIdentifierError),
        ):
            return IcebergTable(name, client.load_table(self.identifier(name.identifier)), self)
        return None

    def namespaces(self, parent: Namespace = ()) -> list[Namespace]:
        with self.calling() as client, suppress(NoSuchNamespaceError):
            return sorted(client.list_namespaces(self.identifier(parent)))
        return []

    def tables(self, namespace: Namespace) -> list[str]:
        if not namespace and self.kind in ("rest", "hive"):
            return []
        with self.calling() as client, suppress(NoSuchNamespaceError):
            return sorted(each[-1] for each in client.list_tables(self.identifier(namespace)))
        return []
