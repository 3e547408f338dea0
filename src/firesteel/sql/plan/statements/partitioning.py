"""The fields of PARTITIONED BY and of `partitionedBy`."""

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.catalogs.definitions import Partitioning
from firesteel.sql.expressions.dialect import Tree, text_of
from firesteel.sql.expressions.names import parts_of
from firesteel.sql.plan.statements.clauses import whole_number

_TIMES = {"date": "day", "date_hour": "hour"} | {
    unit + plural: unit for unit in ("year", "month", "day", "hour") for plural in ("", "s")
}


def partitioning_of(tree: Tree) -> Partitioning:
    match tree, tree.name.lower(), tree.expressions:
        case exp.Column() | exp.Identifier() | exp.ColumnDef() | exp.Dot(), _, _:
            return Partitioning(_column(tree))
        case exp.PartitionedByBucket(), _, _:
            return _sized(tree.this, "bucket", tree.expression)
        case exp.PartitionByTruncate(), _, _:
            return _sized(tree.this, "truncate", tree.expression)
        case exp.Anonymous(), "bucket", [size, column]:
            return _sized(column, "bucket", size)
        case exp.Anonymous(), name, [column] if name in _TIMES:
            return Partitioning(_column(column), _TIMES[name])
    raise _refusal(tree)


def _sized(column: Tree, transform: str, size: Tree) -> Partitioning:
    if not 0 < (number := whole_number(size, f"the size of {transform}")) < 1 << 31:
        raise AnalysisException(f"the size of {transform} is {number}. Pass 1 to 2147483647.")
    return Partitioning(_column(column), transform, number)


def _column(tree: Tree) -> str:
    if isinstance(tree, exp.Dot):
        return f"{_column(tree.this)}.{_column(tree.expression)}"
    if not isinstance(tree, exp.Column | exp.Identifier | exp.ColumnDef):
        raise _refusal(tree)
    return ".".join(parts_of(tree)) if isinstance(tree, exp.Column) else tree.name


def _refusal(tree: Tree) -> AnalysisException:
    return AnalysisException(
        f"a table cannot be partitioned by {shown(text_of(tree))}. Name a column, or its years, months, "
        "days, hours, bucket or truncate."
    )
