"""`spark.catalog`. It lists temporary views and stored tables."""

import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from firesteel.core.errors import AnalysisException, shown, suggestion
from firesteel.sql.catalogs import lookup
from firesteel.sql.catalogs.names import (
    SESSION,
    Namespace,
    TableName,
    configured_catalogs,
    current,
    dotted,
    name_parts,
    resolve_namespace,
)
from firesteel.sql.plan.views import GLOBAL, views
from firesteel.sql.refusals import UnsupportedMember


class Table(NamedTuple):
    name: str
    catalog: str | None
    namespace: list[str]
    description: str | None = None
    tableType: str = "TEMPORARY"
    isTemporary: bool = True

    @property
    def database(self) -> str | None:
        return self.namespace[0] if self.namespace else None


class Column(NamedTuple):
    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool = False
    isBucket: bool = False


class Database(NamedTuple):
    name: str
    catalog: str | None
    description: str | None = None
    locationUri: str = ""


class CatalogMetadata(NamedTuple):
    name: str
    description: str | None = None


def namespaces_in(catalog: str, parent: Namespace = ()) -> list[Namespace]:
    found = lookup.catalog_of(catalog).namespaces(parent) if lookup.may_hold_tables(catalog) else []
    return sorted({*found, ("default",)}) if catalog == SESSION and not parent else found


def namespace_of(name: str, must_exist: bool = True) -> tuple[str, Namespace] | None:
    """With its catalog. The name of a catalog alone gives an empty namespace."""
    catalog, namespace = resolve_namespace(name)
    known = [dotted(each) for each in namespaces_in(catalog, namespace[:-1])] if namespace else []
    if not namespace or dotted(namespace).lower() in map(str.lower, known):
        return catalog, namespace
    if name.isidentifier() and lookup.may_hold_tables(name):  # A local catalog has no settings to tell it by.
        return name, ()
    if must_exist:
        fix = suggestion(dotted(namespace), known)
        raise AnalysisException(f"there is no database {shown(name)}. {fix} CREATE DATABASE makes one.")
    return None


def matching(pattern: str | None) -> Callable[[str], object]:
    """In the pattern, * stands for any text and | parts alternatives."""
    try:
        return re.compile((pattern or "*").strip().replace("*", ".*"), re.IGNORECASE).fullmatch
    except re.error:
        raise AnalysisException(f"{shown(pattern)} is not a pattern. Write one such as 'a*|b*'.") from None


def _stored(name: TableName) -> Table:
    return Table(name.table, name.catalog, list(name.namespace), None, "MANAGED", False)


def _full_name(table: str, database: str | None) -> str:
    return table if database is None else f"{database}.{table}"


class Catalog:
    def currentCatalog(self) -> str:
        return current.catalog

    def setCurrentCatalog(self, catalogName: str) -> None:
        if catalogName not in configured_catalogs() and not lookup.may_hold_tables(catalogName):
            fix = suggestion(catalogName, configured_catalogs())
            raise AnalysisException(f"there is no catalog {shown(catalogName)}. {fix}")
        current.use(catalogName)

    def listCatalogs(self, pattern: str | None = None) -> list[CatalogMetadata]:
        return list(map(CatalogMetadata, filter(matching(pattern), configured_catalogs())))

    def currentDatabase(self) -> str:
        return dotted(current.namespace)

    def databaseExists(self, dbName: str) -> bool:
        return bool((found := namespace_of(dbName, must_exist=False)) and found[1])

    def setCurrentDatabase(self, dbName: str) -> None:
        if found := namespace_of(dbName):
            current.use(found[0], found[1] or None)

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        names = filter(matching(pattern), map(dotted, namespaces_in(current.catalog)))
        return [Database(name, current.catalog) for name in names]

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """The stored tables, and then the views."""
        if (dbName or "").lower() == GLOBAL:
            tables = [Table(name, None, [GLOBAL]) for name in views.names(is_global=True)]
        else:
            catalog, namespace = (dbName and namespace_of(dbName)) or (current.catalog, current.namespace)
            names = lookup.catalog_of(catalog).tables(namespace) if lookup.may_hold_tables(catalog) else []
            tables = [_stored(TableName(catalog, namespace, name)) for name in names]
        tables += [Table(name, None, []) for name in views.names()]
        return [table for table in tables if matching(pattern)(table.name)]

    def getTable(self, tableName: str) -> Table:
        if tableName in views:
            *namespace, name = name_parts(tableName)
            return Table(name, None, namespace)
        return _stored(lookup.stored_table(tableName).name)

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        name = _full_name(tableName, dbName)
        schema = views.view_or_table(name).schema
        keys = [] if name in views else lookup.stored_table(name).partition_columns
        return [
            Column(f.name, f.metadata.get("comment"), f.dataType.simpleString(), f.nullable, f.name in keys)
            for f in schema
        ]

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        return (name := _full_name(tableName, dbName)) in views or lookup.find_table(name) is not None

    def refreshTable(self, tableName: str) -> None:
        """A stored table is looked up anew each time that it is named."""
        self.getTable(tableName)

    def dropTempView(self, viewName: str) -> bool:
        return views.drop(f"`{viewName.replace('`', '``')}`")

    def dropGlobalTempView(self, viewName: str) -> bool:
        return views.drop(f"{GLOBAL}.`{viewName.replace('`', '``')}`")

    def cacheTable(self, tableName: str, storageLevel: object = None) -> None:
        """A stored table is still read from its files each time, so that no write makes it stale."""
        views.view_or_table(tableName).cache()

    def uncacheTable(self, tableName: str) -> None:
        views.view_or_table(tableName).unpersist()

    def isCached(self, tableName: str) -> bool:
        return views.view_or_table(tableName).is_cached

    def clearCache(self) -> None:
        """Of views. Another frame's cache goes when the frame does."""
        for frame in views.frames():
            frame.unpersist()

    def __getattr__(self, name: str) -> NoReturn:
        raise UnsupportedMember(f"Catalog.{name}")
