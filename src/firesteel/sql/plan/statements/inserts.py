"""INSERT."""

from functools import reduce

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown, suggestion
from firesteel.core.schema import Field
from firesteel.sql.catalogs.changes import existing_target
from firesteel.sql.catalogs.definitions import Replacing, overwritten
from firesteel.sql.column import Column, bound
from firesteel.sql.expressions.dialect import Tree, constant, text_of
from firesteel.sql.plan import operators, selecting
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.statements.clauses import allow, one_row
from firesteel.sql.plan.statements.selects import bind_common_tables, query
from firesteel.sql.plan.statements.stored import table_and_columns
from firesteel.sql.plan.statements.tables import view_name
from firesteel.sql.refusals import Unsupported
from firesteel.sql.types import simple_name


def insert(tree: Tree) -> None:
    allow(tree, {"this", "expression", "overwrite", "by_name", "where", "with_", "source"})
    table, listed = table_and_columns(tree.this)
    if isinstance(table, exp.Directory):
        raise Unsupported("INSERT OVERWRITE DIRECTORY")
    target = existing_target(view_name(table))
    bind_common_tables(tree)
    rows, schema = query(tree.expression or tree.args["source"]), target.table.read({}).schema
    clause = table.args.get("partition")
    parts = clause.expressions if clause else []
    own = [part.column for part in target.partitioning if part.transform == "identity"]
    for name in (part.find(exp.Column).name for part in parts):
        if name.lower() not in map(str.lower, own):
            raise AnalysisException(
                f"the table has no partition column {shown(name)}. {suggestion(name, own)}"
            )
    fixed = {
        field.name: _partition_value(part.expression, field)
        for part in parts
        if isinstance(part, exp.EQ) and (field := schema[part.this.name])
    }
    names = [
        schema[name].name
        for name in (rows.schema.names if tree.args.get("by_name") else [c.name for c in listed])
    ]
    names = names or [name for name in schema.names if name not in fixed]
    by_name = bool(tree.args.get("by_name"))
    target.write(_arranged(rows, names, fixed, schema.names), _replacing(tree, fixed), {}, by_name=by_name)


def _partition_value(given: Tree, field: Field) -> Tree:
    """A plain cast would give null or wrap a number, and so name another partition."""
    value, kind = Column(given), simple_name(field.type)
    tried = value.cast("string").cast(kind)._tree
    tried.set("safe", True)  # as try_cast
    if operators.where(one_row(), (value.isNotNull() & Column(tried).isNull())._tree).count():
        raise AnalysisException(
            f"the partition column {shown(field.name)} is {kind}, and {text_of(given)[:100]} is not. "
            "Correct the value."
        )
    return value.cast(kind)._tree


def _arranged(rows: Relation, names: list[str], fixed: dict[str, Tree], wanted: list[str]) -> Relation:
    """The table's columns in its order. Those that the statement leaves out are null."""
    if len(names) != len(rows.outputs):
        raise AnalysisException(
            f"INSERT gives {len(rows.outputs)} values for the {len(names)} columns {shown(names)}."
        )
    trees = {name: bound(output)._tree for name, output in zip(names, rows.outputs)} | fixed
    if len(trees) < len(names) + len(fixed):
        raise AnalysisException(
            f"INSERT names a column twice, among {shown([*names, *fixed])}. Name each once."
        )
    rows = selecting.select(rows, (trees.get(name) or constant(None) for name in wanted))
    return rows.showing(output.named(name) for output, name in zip(rows.outputs, wanted))


def _replacing(tree: Tree, fixed: dict[str, Tree]) -> Replacing:
    if not tree.args.get("overwrite"):
        return tree.args.get("where") or "nothing"
    if (scope := overwritten(None)) == "partitions" or not fixed:
        return scope
    equal = (
        exp.NullSafeEQ(this=exp.column(name, quoted=True), expression=value) for name, value in fixed.items()
    )
    return reduce(Column.__and__, map(Column, equal))._tree
