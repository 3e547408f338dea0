"""ORDER BY, whose keys may be the numbers of selected columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from sqlglot import exp

from firesteel.core.errors import AnalysisException
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.dialect import Tree
from firesteel.sql.expressions.terms import Term
from firesteel.sql.expressions.window_specs import sort_key
from firesteel.sql.plan import queries
from firesteel.sql.plan.operators import computed, row_wise
from firesteel.sql.plan.queries import SortKey
from firesteel.sql.plan.relation import Relation

T = TypeVar("T")


def key_among(scope: Scope, tree: Tree, listed: Sequence[Term] = ()) -> SortKey:
    key = sort_key(scope, tree)
    return key._replace(
        term=by_position(tree.this if isinstance(tree, exp.Ordered) else tree, listed) or key.term
    )


def by_position(tree: Tree, listed: Sequence[T]) -> T | None:
    """What a number stands for in GROUP BY or ORDER BY."""
    if not (listed and isinstance(tree, exp.Literal) and tree.is_int):
        return None
    if not 1 <= int(tree.name) <= len(listed):
        raise AnalysisException(f"there is no column number {tree.name}: the query selects {len(listed)}.")
    return listed[int(tree.name) - 1]


def sorted_by(relation: Relation, keys: Sequence[SortKey]) -> Relation:
    relation, terms = computed(relation, (key.term for key in keys))
    rows = queries.ordered(relation, [key._replace(term=term) for key, term in zip(keys, terms)])
    return replace(rows, lineage=relation.lineage)


def order_by(relation: Relation, trees: Iterable[Tree]) -> Relation:
    scope, listed = Scope(relation, looks_back=True), list(map(Term.of, relation.outputs))
    keys = [key_among(scope, tree, listed) for tree in trees]
    return sorted_by(relation, [key._replace(term=row_wise(key.term, "orderBy")) for key in keys])
