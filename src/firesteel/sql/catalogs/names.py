"""From a name as the user wrote it to a catalog, a namespace and a table, by Spark's rules."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.settings import conf
from firesteel.store.paths import has_scheme

SESSION = "spark_catalog"
_PREFIX = "spark.sql.catalog."
# A name may end in a metadata table of Iceberg's, or in a snapshot, which stands for one of these options.
_METADATA = (
    "snapshots|history|refs|partitions|metadata_log_entries|position_deletes"
    "|(?:all_)?(?:entries|manifests|(?:data_|delete_)?files)"
)
SELECTORS = {
    "snapshot_id": "snapshot-id",
    "at_timestamp": "as-of-timestamp",
    "branch": "branch",
    "tag": "tag",
}
SELECTOR = re.compile(rf"({_METADATA})|({'|'.join(SELECTORS)})_(.+)", re.IGNORECASE)

Namespace = tuple[str, ...]


class TableName(NamedTuple):
    catalog: str
    namespace: Namespace
    table: str

    @property
    def identifier(self) -> tuple[str, ...]:
        """Within its catalog."""
        return (*self.namespace, self.table)

    def __str__(self) -> str:
        return dotted((self.catalog, *self.identifier))


def name_parts(name: str) -> list[str]:
    """Of a name with dots, in which backticks may quote a part."""
    pieces = re.findall(r"`((?:[^`]|``)+)`|([^.]+)", name)
    return [quoted.replace("``", "`") or plain for quoted, plain in pieces] or [name]


def dotted(parts: Iterable[str]) -> str:
    """The inverse of `name_parts`."""
    return ".".join(part if part.isidentifier() else f"`{part.replace('`', '``')}`" for part in parts)


def catalog_settings(catalog: str) -> dict[str, str]:
    """Its `spark.sql.catalog.<name>.*`, without that prefix. The class that it names is under ""."""
    own = _PREFIX + catalog
    return {key[len(own) + 1 :]: value for key, value in conf.getAll() if f"{key}.".startswith(f"{own}.")}


def configured_catalogs() -> list[str]:
    named = (key.removeprefix(_PREFIX) for key, _ in conf.getAll() if key.startswith(_PREFIX))
    return sorted({SESSION, *(key.partition(".")[0] for key in named)})


def absolute(location: str) -> str:
    return location if has_scheme(location) else os.path.abspath(os.path.expanduser(location))


def local_warehouse(catalog: str) -> str:
    """Where a catalog with no settings keeps its tables."""
    if not re.fullmatch(r"[\w-]+", catalog):
        raise AnalysisException(f"{shown(catalog)} cannot name a catalog. Use letters, digits and _.")
    warehouse = absolute(conf.get("spark.sql.warehouse.dir", None) or "spark-warehouse")
    return f"{warehouse.rstrip('/')}/iceberg/{catalog.lower()}"


class Current:
    """What USE has chosen."""

    def __init__(self) -> None:
        self.use(None)

    def use(self, catalog: str | None, namespace: Namespace | None = None) -> None:
        self._catalog, self._namespace = catalog, namespace

    @property
    def catalog(self) -> str:
        return self._catalog or conf.get("spark.sql.defaultCatalog", None) or SESSION

    @property
    def namespace(self) -> Namespace:
        if self._namespace is not None:
            return self._namespace
        settings = catalog_settings(self.catalog)
        if given := settings.get("default-namespace"):
            return tuple(given.split("."))
        return () if settings and self.catalog != SESSION else ("default",)


current = Current()


def _split(parts: Sequence[str], session_depth: int) -> tuple[str, Namespace]:
    """The session's catalog has one level of databases, so a longer name starts with a catalog."""
    first, *rest = parts
    if first.lower() == SESSION:
        return SESSION, tuple(rest)
    if catalog_settings(first) or (current.catalog == SESSION and len(parts) > session_depth):
        return first, tuple(rest)
    return current.catalog, tuple(parts)


def resolve(name: str | Sequence[str]) -> TableName:
    parts = name_parts(name.strip()) if isinstance(name, str) else name
    if len(parts) == 1:
        return TableName(current.catalog, current.namespace, parts[0])
    catalog, rest = _split(parts, 2)
    return TableName(catalog, rest[:-1] or (("default",) if catalog == SESSION else ()), rest[-1])


def resolve_namespace(name: str | Sequence[str]) -> tuple[str, Namespace]:
    """A catalog, and a namespace that is empty if the name is the catalog's own."""
    return _split(name_parts(name.strip()) if isinstance(name, str) else name, 1)
