"""Checks of a statement's clauses."""

from dataclasses import replace

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.dialect import Tree, text_of
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import from_range
from firesteel.sql.refusals import Unsupported


def parts(tree: Tree) -> set[str]:
    return {key for key, value in tree.args.items() if value}


def allow(tree: Tree, known: set[str]) -> None:
    """A clause that we would pass over is refused."""
    for key in sorted(parts(tree) - known):
        part = tree.args[key][0] if isinstance(tree.args[key], list) else tree.args[key]
        text = text_of(part) if isinstance(part, exp.Expr) else part if isinstance(part, str) else key.upper()
        raise Unsupported(f"the clause {shown(text.strip())}")


def one_row() -> Relation:
    """What a query without FROM reads."""
    return alone(from_range(range(1)).showing(()))


def alone(relation: Relation) -> Relation:
    """With its dropped columns out of reach."""
    return replace(relation, earlier=None)


def whole_number(tree: Tree, role: str) -> int:
    return int(Scope(one_row()).term(tree).constant(int, role))


def row_count(clause: Tree, role: str) -> int:
    allow(clause, {"expression"})
    if (rows := whole_number(clause.expression, role)) < 0:
        raise AnalysisException(f"the {role.lower()} is {rows}. It cannot be negative.")
    return rows
