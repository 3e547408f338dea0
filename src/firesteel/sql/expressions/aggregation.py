"""Calls of aggregates and window functions, with their DISTINCT, FILTER, IGNORE NULLS and OVER."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.expressions.casts import given
from firesteel.sql.expressions.dialect import Tree, call, text_of
from firesteel.sql.expressions.function_table import AGGREGATES, REGISTERED, WINDOWS, apply, canonical
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.row_sets import RowSet
from firesteel.sql.expressions.terms import BOOLEAN, Term
from firesteel.sql.expressions.window_specs import window_of
from firesteel.sql.plan.relation import Relation, Source
from firesteel.sql.refusals import Unsupported

if TYPE_CHECKING:
    from firesteel.sql.expressions.analysis import Scope

_WRAPPERS = exp.Window | exp.Filter | exp.IgnoreNulls | exp.RespectNulls | exp.WithinGroup
_CAN_SKIP_NULLS = ("first", "last", "lag", "lead", "nth_value")
_GROUPS: WeakKeyDictionary[Source, tuple[Relation, set[str]]] = WeakKeyDictionary()


def is_aggregation(tree: Tree) -> bool:
    if isinstance(tree, exp.Anonymous) and "rule" not in tree.meta and tree.name.lower() not in REGISTERED:
        name = canonical(tree.name)
        return name in AGGREGATES or name in WINDOWS or name in ("grouping", "grouping_id")
    return isinstance(tree, _WRAPPERS) or (isinstance(tree, exp.Any) and isinstance(tree.this, exp.Paren))


def note_groups(groups: Relation, rows: Relation, slots: Iterable[str]) -> None:
    """Lets a later filter or sort of the groups repeat one of their aggregates, which are in those slots."""
    _GROUPS[groups.source] = rows, set(slots)


def aggregation(scope: "Scope", tree: Tree) -> Term:
    if scope.looks_back and (noted := _GROUPS.get(scope.relation.source)):
        with suppress(AnalysisException):
            term = _call(type(scope)(noted[0]), tree)
            if term.measures and term.measures.keys() <= noted[1]:
                return replace(term, measures={})
    return _call(scope, tree)


def _call(scope: "Scope", tree: Tree) -> Term:
    wrappers: dict[type[Tree], Tree] = {}
    while isinstance(tree, _WRAPPERS):
        wrappers[type(tree)], tree = tree, tree.this
    if exp.WithinGroup in wrappers:
        raise Unsupported("WITHIN GROUP")
    if not is_aggregation(tree):
        scope.term(tree)  # An unknown function is the fault to report.
        raise Unsupported(f"{shown(text_of(tree))} as a window function, or with FILTER or IGNORE NULLS")
    tree = call("any", tree.this) if isinstance(tree, exp.Any) else tree
    name, trees = canonical(tree.name), tree.expressions
    if name.startswith("grouping"):
        return _grouping(scope, name, trees)
    if trees and isinstance(trees[-1], exp.IgnoreNulls | exp.RespectNulls):
        wrappers[type(trees[-1])], trees = trees[-1], [*trees[:-1], trees[-1].this]
    distinct = bool(trees) and isinstance(trees[0], exp.Distinct)
    trees = [*trees[0].expressions, *trees[1:]] if distinct else trees
    rows, ending = RowSet(distinct, skips_nulls=exp.IgnoreNulls in wrappers), ""
    if rows.skips_nulls and name not in _CAN_SKIP_NULLS:
        raise Unsupported(f"{tree.name} with IGNORE NULLS")
    inner = scope if exp.Window in wrappers else scope._rows  # A window may hold aggregates of groups.
    if clause := wrappers.get(exp.Filter):
        if exp.Window in wrappers:
            raise Unsupported("FILTER over a window")
        condition = inner.term(clause.expression.this)
        rows, ending = replace(rows, condition=given(condition, BOOLEAN)), f" FILTER (WHERE {condition.name})"
    if name == "count" and len(trees) == 1 and isinstance(trees[0], exp.Star) and not distinct:
        arguments = [literal(1)]
    else:
        arguments = [term for each in trees for term in _terms(inner, each)]
    if clause := wrappers.get(exp.Window):
        window, spelled = window_of(scope, clause, name, arguments)
        rows = replace(rows, window=window)
        ending = f"{' ignore nulls' * (name == 'nth_value' and rows.skips_nulls)} OVER ({spelled})"
    elif name in WINDOWS:
        raise AnalysisException(f"{tree.name} needs a window. Add .over(Window.orderBy(...)) to it.")
    term = apply(tree.name, arguments, rows)
    return term.named(term.name + ending)


def _terms(scope: "Scope", tree: Tree) -> list[Term]:
    return [item.term for item in scope.items(tree)] if tree.is_star else [scope.term(tree)]


def _grouping(scope: "Scope", name: str, trees: list[Tree]) -> Term:
    """`plan/grouping_sets.py` lists these among the keys."""
    terms = list(map(scope._rows.term, trees))
    listed = f"{name}({', '.join(term.name for term in terms)})"
    if (found := scope.keys.get(f"{name}({', '.join(map(str, terms))})")) is None:
        raise AnalysisException(f"{shown(listed)} needs a rollup or a cube of those columns.")
    return found.named(listed)
