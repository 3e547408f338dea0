"""Views in a metastore, whose text is read as Spark's SQL."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sqlglot import exp

from firesteel.core.errors import AnalysisException, blame
from firesteel.core.schema import Schema
from firesteel.sql.catalogs.hive.columns import as_declared
from firesteel.sql.catalogs.names import SESSION, TableName, catalog_settings, dotted
from firesteel.sql.expressions.dialect import parse
from firesteel.sql.plan.relation import Relation
from firesteel.sql.settings import conf

_SETTING = "view.sqlConfig."


def view_rows(name: TableName, record: Any, schema: Schema) -> Relation:
    from firesteel.sql.plan.statements.selects import query

    properties = record.parameters or {}
    with blame(f"the view {dotted(name.identifier)}"), _settings_of(properties):
        tree = parse(record.viewExpandedText or record.viewOriginalText)
        catalog, *namespace = _listed(properties, "view.catalogAndNamespace.part") or [
            SESSION,
            *name.namespace,
        ]
        _qualify(tree, catalog, namespace)
        rows = query(tree)
        if names := _listed(properties, "view.query.out.col"):  # A star may have grown since.
            return as_declared(rows, [rows.find(each) for each in names], schema)
        if len(rows.outputs) != len(schema):
            raise AnalysisException(
                f"it has {len(schema)} columns, but its query gives others. Make it again."
            )
        return as_declared(rows, rows.outputs, schema)


def _listed(properties: Mapping[str, str], prefix: str) -> list[str]:
    return [properties[key] for n in range(len(properties)) if (key := f"{prefix}.{n}") in properties]


def _qualify(tree: Any, catalog: str, namespace: list[str]) -> None:
    """Its names mean what they meant when it was made, whatever temporary views there are now."""
    for table in list(tree.find_all(exp.Table)):
        if not isinstance(table.this, exp.Identifier) or table.catalog or _is_common(table):
            continue
        if not table.db and namespace:
            table.set("db", exp.to_identifier(namespace[0]))
        if table.db != SESSION and not catalog_settings(table.db):
            table.set("catalog" if table.db else "db", exp.to_identifier(catalog))


def _is_common(table: Any) -> bool:
    """Whether it names a WITH query that comes before it."""
    inner, outer = table, table.parent
    while outer and not table.db:
        clause = outer if isinstance(outer, exp.With) else outer.args.get("with_")
        if clause and clause is not inner:
            earlier = clause.expressions[: inner.index] if clause is outer else clause.expressions
            if any(each.alias.lower() == table.name.lower() for each in earlier):
                return True
        inner, outer = outer, outer.parent
    return False


@contextmanager
def _settings_of(properties: Mapping[str, str]) -> Iterator[None]:
    """A view keeps the settings that it was made under, such as the time zone."""
    own = {key.removeprefix(_SETTING): value for key, value in properties.items() if key.startswith(_SETTING)}
    own = {key: value for key, value in own.items() if key.startswith("spark.sql.") and ".catalog" not in key}
    before = {key: conf.get(key, None) for key in own}
    try:
        for key, value in own.items():
            conf.set(key, value)
        yield
    finally:
        for key, was in before.items():
            conf.unset(key) if was is None else conf.set(key, was)
