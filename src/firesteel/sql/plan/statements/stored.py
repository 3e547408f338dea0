"""Statements that create, fill and drop stored tables, their namespaces and their tags."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field
from firesteel.sql.catalog import namespace_of
from firesteel.sql.catalogs.changes import changeable, existing_target, target_of
from firesteel.sql.catalogs.definitions import Definition, IfExists
from firesteel.sql.catalogs.lookup import missing
from firesteel.sql.catalogs.names import absolute, name_parts, resolve_namespace
from firesteel.sql.expressions.dialect import Tree, text_of, type_of
from firesteel.sql.lazy import LazyModule
from firesteel.sql.plan.statements.clauses import allow
from firesteel.sql.plan.statements.partitioning import partitioning_of
from firesteel.sql.plan.statements.selects import query
from firesteel.sql.plan.statements.tables import view_name
from firesteel.sql.refusals import Unsupported

if TYPE_CHECKING:
    from firesteel.sql.catalogs.iceberg.writing import upkeep
else:  # It needs PyIceberg, which opening a catalog checks for.
    upkeep = LazyModule("firesteel.sql.catalogs.iceberg.writing.upkeep")

_MILLIS = {"days": 86_400_000, "hours": 3_600_000, "minutes": 60_000}


def create_table(tree: Tree, must_exist: bool = False) -> None:
    allow(tree, {"this", "kind", "replace", "exists", "expression", "properties"})
    table, columns = table_and_columns(tree.this)
    definition, typed = _definition(tree)
    if bool(tree.expression) == bool(columns or typed):
        raise AnalysisException("CREATE TABLE needs either a list of columns or AS SELECT, and not both.")
    if_exists = _if_exists(tree.args.get("replace"), tree.args.get("exists"))
    target = target_of(view_name(table), definition.provider)
    if must_exist and not target.exists:
        raise missing(target.name)
    content = query(tree.expression) if tree.expression else list(map(_field, [*columns, *typed]))
    target.define(content, definition, if_exists, {})


def _if_exists(replaces: object, ignores: object) -> IfExists:
    if replaces and ignores:
        raise AnalysisException("OR REPLACE and IF NOT EXISTS contradict each other. Keep one.")
    return "replace" if replaces else "ignore" if ignores else "error"


def table_and_columns(tree: Tree) -> tuple[Tree, list[Tree]]:
    return (tree.this, tree.expressions) if isinstance(tree, exp.Schema) else (tree, [])


def _definition(tree: Tree) -> tuple[Definition, list[Tree]]:
    """Also the columns that PARTITIONED BY adds, by giving them a type."""
    found: dict[str, Any] = {}
    properties = {}
    typed: list[Tree] = []
    for clause in tree.args["properties"].expressions if tree.args.get("properties") else ():
        match clause:
            case exp.FileFormatProperty() if not clause.args.get("hive_format"):
                found["provider"] = clause.name.lower()
            case exp.PartitionedByProperty():
                parts = clause.this.expressions or [clause.this.unnest()]
                found["partitioning"] = list(map(partitioning_of, parts))
                typed = [part for part in parts if isinstance(part, exp.ColumnDef)]
            case exp.LocationProperty():
                found["location"] = clause.name
            case exp.SchemaCommentProperty():
                properties["comment"] = clause.name
            case _ if type(clause) is exp.Property:
                key = (
                    ".".join(p.name for p in clause.this.parts)
                    if isinstance(clause.this, exp.Dot)
                    else clause.name
                )
                value = clause.args["value"]
                properties[key] = value.name if value.is_string else text_of(value).lower()
            case _:
                name = (
                    "STORED AS"
                    if clause.args.get("hive_format")
                    else clause.key.removesuffix("property").upper()
                )
                raise Unsupported(f"the clause {name} of CREATE {tree.args['kind']}")
    return Definition(properties=properties, **found), typed


def _field(column: Tree) -> Field:
    if not column.args.get("kind"):
        raise AnalysisException(f"{shown(text_of(column))} is not a column with a type. Write `name type`.")
    field = Field(column.name, type_of(column.args["kind"]))
    for rule in (constraint.kind for constraint in column.args.get("constraints") or ()):
        match rule:
            case exp.NotNullColumnConstraint():
                field = replace(field, nullable=bool(rule.args.get("allow_null")))
            case exp.CommentColumnConstraint():
                field = replace(field, notes={"comment": rule.name})
            case _:
                raise Unsupported(f"the clause {shown(text_of(rule))} of a column")
    return field


def drop_table(name: str, tree: Tree) -> None:
    target = target_of(name)
    if target.exists or not tree.args.get("exists"):
        upkeep.drop_table(target, purge=bool(tree.args.get("purge")))


def create_namespace(tree: Tree) -> None:
    allow(tree, {"this", "kind", "exists", "properties"})
    definition, _ = _definition(tree)
    properties = {
        **definition.properties,
        **({"location": absolute(definition.location)} if definition.location else {}),
    }
    name, namespace = resolve_namespace(view_name(tree.this))
    if not namespace:
        raise AnalysisException(f"{shown(name)} is a catalog. Name a namespace within it.")
    catalog = changeable(name)
    upkeep.create_namespace(catalog, namespace, properties, may_exist=bool(tree.args.get("exists")))


def drop_namespace(tree: Tree) -> None:
    allow(tree, {"tables", "kind", "exists", "restrict"})
    if found := namespace_of(view_name(tree.args["tables"][0]), must_exist=not tree.args.get("exists")):
        if not found[1]:
            raise AnalysisException(
                f"{shown(found[0])} is a catalog, which cannot be dropped. Name a namespace."
            )
        catalog = changeable(found[0])
        upkeep.drop_namespace(catalog, found[1])


def create_tag(name: str, replaces: str, ignores: str, tag: str, snapshot: str, age: str, unit: str) -> None:
    target, millis = existing_target(name), int(age) * _MILLIS[unit.lower()] if age else None
    number = int(snapshot) if snapshot else None
    upkeep.create_tag(target, name_parts(tag)[0], number, millis, _if_exists(replaces, ignores))


def drop_tag(name: str, may_lack: str, tag: str) -> None:
    target = existing_target(name)
    upkeep.drop_tag(target, name_parts(tag)[0], may_lack=bool(may_lack))
