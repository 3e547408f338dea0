"""WHERE comes after the joins, but it can tell their tables which files to pass over."""

from collections.abc import Sequence

from sqlglot import exp

from firesteel.sql.expressions import names
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.dialect import Tree, conjuncts
from firesteel.sql.plan.conditions import skipping
from firesteel.sql.plan.fusion.scans import Skipping
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.statements.row_wise import stays_in_row


def narrowed_tables(
    tables: Sequence[Relation], clauses: Sequence[exp.Join], where: Tree | None
) -> list[Relation]:
    """The optional side of an outer join stays whole, since a lost row would come back as nulls."""
    if not (where and clauses) or any(clause.side in ("RIGHT", "FULL") for clause in clauses):
        return list(tables)
    is_whole = [False, *(bool(clause.side) or clause.kind in ("SEMI", "ANTI") for clause in clauses)]

    def narrowed(table: Relation) -> Relation:
        def is_own(column: exp.Column) -> bool:
            return [each for each in tables if names.find(each, column)] == [table]

        parts = (part for part in conjuncts(where) if stays_in_row(part))
        own = (part for part in parts if all(map(is_own, part.find_all(exp.Column))))
        return skipping(table, list(map(Scope(table).term, own)))

    return [
        narrowed(table) if isinstance(table.source, Skipping) and not whole else table
        for table, whole in zip(tables, is_whole)
    ]
