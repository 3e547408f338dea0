"""`spark.sql`: queries, and the statements that manage views, tables and settings."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyarrow as pa
from sqlglot import exp

from firesteel.core.errors import shown
from firesteel.core.secrets import HIDDEN, is_secret, redacted
from firesteel.core.spark_schema import schema_from_arrow
from firesteel.sql.catalog import Catalog, matching, namespace_of, namespaces_in
from firesteel.sql.catalogs import lookup
from firesteel.sql.catalogs.names import current, dotted, resolve
from firesteel.sql.catalogs.protocol import StoredTable
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.expressions.dialect import Tree, text_of
from firesteel.sql.plan.sources import from_arrow
from firesteel.sql.plan.statements import inserts, parameters, stored
from firesteel.sql.plan.statements.clauses import allow, one_row
from firesteel.sql.plan.statements.selects import query
from firesteel.sql.plan.statements.tables import named, view_name
from firesteel.sql.plan.views import GLOBAL, views
from firesteel.sql.refusals import Unsupported
from firesteel.sql.settings import conf

_COMMENTS = r"(?:\s|--[^\n]*|/\*.*?\*/)*+"
_PART = r"(?:\w+|`(?:[^`]|``)+`)"
_NAME = rf"{_PART}(?:\.{_PART})*"
_WITHIN = rf"(?:\s+(?:in|from)\s+({_NAME}))?(?:\s+(?:like\s+)?['\"](.*)['\"])?"
_ALTER = rf"alter\s+table\s+({_NAME})\s+"
_CREATE_TAG = (
    rf"{_ALTER}create\s+(or\s+replace\s+)?tag\s+(if\s+not\s+exists\s+)?({_PART})"
    r"(?:\s+as\s+of\s+version\s+(\d+))?(?:\s+retain\s+([1-9]\d*)\s+(days|hours|minutes))?"
)


def execute(text: str, args: Any, values: Mapping[str, Any]) -> DataFrame:
    text, frames = parameters.formatted(text, values)
    for pattern, command in _PLAIN.items():
        if found := re.fullmatch(rf"{_COMMENTS}(?:{pattern})[\s;]*", text, re.IGNORECASE | re.DOTALL):
            result = command(*found.groups())
            return _nothing() if result is None else result
    # sqlglot reads REPLACE TABLE only after CREATE OR.
    text, must_exist = re.subn(rf"(?is)^{_COMMENTS}(?=replace\s+table\s)", "CREATE OR ", text)
    tree = parameters.parsed(text, args, frames)
    match tree:
        case exp.Create(kind="TABLE"):
            stored.create_table(tree, bool(must_exist))
        case exp.Create(kind="DATABASE" | "NAMESPACE" | "SCHEMA"):
            stored.create_namespace(tree)
        case exp.Create():
            _create(tree)
        case exp.Insert():
            inserts.insert(tree)
        case exp.Drop(kind="DATABASE" | "NAMESPACE" | "SCHEMA"):
            stored.drop_namespace(tree)
        case exp.Drop(kind="VIEW" | "TABLE"):
            for name in map(view_name, tree.args["tables"]):
                _drop(name, tree)
        case exp.Cache():
            if tree.expression:
                views.add(view_name(tree.this), DataFrame(query(tree.expression)), replace=False)
            frame = views.view_or_table(view_name(tree.this)).cache()
            if view_name(tree.this) in views and not tree.args.get("lazy"):
                frame.count()
        case exp.Uncache():
            if view_name(tree.this) in views or not tree.args.get("exists"):
                views.view_or_table(view_name(tree.this)).unpersist()
        case exp.Describe():
            allow(tree, {"this", "kind"})
            frame = DataFrame(query(tree.this))
            rows = [(f.name, f.dataType.simpleString(), f.metadata.get("comment")) for f in frame.schema]
            if isinstance(tree.this, exp.Table) and view_name(tree.this) not in views:
                rows += _partition_rows(lookup.stored_table(view_name(tree.this)), rows)
            return _listing(rows, _text("col_name"), _text("data_type"), pa.field("comment", pa.string()))
        case _:
            return DataFrame(query(tree))
    return _nothing()


def _drop(name: str, tree: Tree) -> None:
    if views.drop(name):
        return
    is_table = tree.args["kind"] == "TABLE"
    if is_table and lookup.may_hold_tables(resolve(name).catalog):
        stored.drop_table(name, tree)
    elif not tree.args.get("exists"):
        (views.view_or_table if is_table else views.frame)(name)  # Its error suggests a name.


def _partition_rows(
    table: StoredTable, columns: Sequence[tuple[str, str, Any]]
) -> list[tuple[str, str, Any]]:
    from firesteel.sql.catalogs.iceberg.writing.partitions import partitioning_in

    parts = partitioning_in(table)
    if all(part.transform == "identity" for part in parts):
        rows = [row for part in parts for row in columns if row[0] == part.column]
        return rows and [("# Partition Information", "", ""), ("# col_name", "data_type", "comment"), *rows]
    rows = [(f"Part {number}", str(part), "") for number, part in enumerate(parts)]
    return [("", "", ""), ("# Partitioning", "", ""), *rows]


def _create(tree: Tree) -> None:
    properties = (
        {type(each) for each in tree.args["properties"].expressions} if tree.args.get("properties") else set()
    )
    if tree.args.get("kind") != "VIEW" or properties - {exp.GlobalProperty} != {exp.TemporaryProperty}:
        raise Unsupported(f"the statement {shown(text_of(tree))}, or any view but a TEMP VIEW AS")
    allow(tree, {"this", "kind", "replace", "expression", "properties"})
    table = tree.this.this if isinstance(tree.this, exp.Schema) else tree.this
    heading = exp.Subquery(alias=exp.TableAlias(this=table.this, columns=tree.this.expressions))
    name, is_global = view_name(table), exp.GlobalProperty in properties

    def make() -> DataFrame:
        return DataFrame(named(query(tree.expression), heading))

    views.add(name, make(), replace=bool(tree.args.get("replace")), is_global=is_global)
    reads = [view_name(each) for each in tree.expression.find_all(exp.Table) if "relation" not in each.meta]
    views.follow(f"{GLOBAL}.{name}" if is_global else name, make, reads)


def _text(name: str) -> pa.Field:
    return pa.field(name, pa.string(), nullable=False)


def _listing(rows: Sequence[tuple[Any, ...]], *fields: pa.Field) -> DataFrame:
    schema = pa.schema(fields)
    table = pa.Table.from_pylist([dict(zip(schema.names, row)) for row in rows], schema)
    return DataFrame(from_arrow(table, schema_from_arrow(schema)))


def _nothing() -> DataFrame:
    return DataFrame(one_row().limit(0))


def _show_tables(database: str | None, pattern: str | None) -> DataFrame:
    tables = Catalog().listTables(database, pattern)
    rows = [(dotted(table.namespace), table.name, table.isTemporary) for table in tables]
    return _listing(rows, _text("namespace"), _text("tableName"), pa.field("isTemporary", pa.bool_(), False))


def _show_namespaces(parent: str | None, pattern: str | None) -> DataFrame:
    catalog, namespace = (parent and namespace_of(parent)) or (current.catalog, ())
    names = filter(matching(pattern), map(dotted, namespaces_in(catalog, namespace)))
    return _listing([(name,) for name in names], _text("namespace"))


def _set(key: str, value: str | None) -> DataFrame:
    if value is not None:
        conf.set(key, value)
    found = conf.get(key, None)
    text = "<undefined>" if not found else HIDDEN if is_secret(key) else redacted(found)
    return _listing([(key, text)], _text("key"), _text("value"))


# Statements that sqlglot does not read, or reads as something else.
_PLAIN: dict[str, Callable[..., Any]] = {
    rf"show\s+tables{_WITHIN}": _show_tables,
    rf"show\s+(?:databases|schemas|namespaces){_WITHIN}": _show_namespaces,
    rf"use\s+(?:(?:database|schema|namespace)\s+)?({_NAME})": Catalog().setCurrentDatabase,
    rf"refresh\s+table\s+({_NAME})": Catalog().refreshTable,
    _CREATE_TAG: stored.create_tag,
    rf"{_ALTER}drop\s+tag\s+(if\s+exists\s+)?({_PART})": stored.drop_tag,
    r"clear\s+cache": Catalog().clearCache,
    r"set\s+([\w.:]+)(?:\s*=\s*(.*?))?": _set,
    r"set\s+time\s+zone\s+'([^']*)'": lambda zone: _set("spark.sql.session.timeZone", zone),
}
