"""GROUP BY: numbers, aliases, ALL, ROLLUP, CUBE and GROUPING SETS."""

from itertools import chain, combinations, product
from typing import Any

from sqlglot import exp

from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.dialect import Tree
from firesteel.sql.plan import sorting
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.statements.clauses import allow

_SEVERAL = exp.Rollup | exp.Cube | exp.GroupingSets


def grouping(select: exp.Select, relation: Relation) -> dict[str, Any]:
    """The arguments of `selecting.select` that say how to group."""
    if not (clause := select.args.get("group")):
        return {}
    allow(clause, {"expressions", "all", "rollup", "cube", "grouping_sets"})
    listed, entries = select.expressions, clause.expressions
    if clause.args.get("all"):
        items = [(tree, Scope(relation).items(tree)[0].term) for tree in listed]
        return {"group": [tree for tree, term in items if not term.measures and not term.is_constant]}
    first: list[Tree] = []
    if after := [node for key in ("rollup", "cube", "grouping_sets") for node in clause.args.get(key) or []]:
        # As in `a, b WITH ROLLUP` and `a, b GROUPING SETS (...)`, where the keys are only declared.
        first, entries = (
            entries,
            [node if node.expressions else type(node)(expressions=entries) for node in after],
        )
    if not any(isinstance(entry, _SEVERAL) for entry in entries):
        return {"group": [_key(entry, listed, relation) for entry in entries]}
    sets = [list(chain(*choice)) for choice in product(*map(_sets, entries))]
    keys = list(dict.fromkeys([*first, *chain(*map(_keys_in, entries))]))
    return {
        "group": [_key(key, listed, relation) for key in keys],
        "sets": [tuple(sorted({keys.index(key) for key in each})) for each in sets],
    }


def _keys_in(tree: Tree) -> list[Tree]:
    if isinstance(tree, _SEVERAL | exp.Tuple):
        return [key for part in tree.expressions for key in _keys_in(part)]
    return [tree.unnest()]


def _sets(tree: Tree) -> list[list[Tree]]:
    if isinstance(tree, exp.GroupingSets):
        return [each for part in tree.expressions for each in _sets(part)]
    if not isinstance(tree, _SEVERAL):
        return [_keys_in(tree)]
    units = list(map(_keys_in, tree.expressions))
    sizes = range(len(units), -1, -1)
    if isinstance(tree, exp.Rollup):
        return [list(chain(*units[:size])) for size in sizes]
    return [list(chain(*chosen)) for size in sizes for chosen in combinations(units, size)]


def _key(key: Tree, listed: list[Tree], relation: Relation) -> Tree:
    """A key may be the number or the alias of a selected column."""
    if isinstance(key, exp.Column) and not key.table and key.name not in relation.schema:
        return next((tree for tree in listed if tree.alias.lower() == key.name.lower()), key)
    return sorting.by_position(key, listed) or key
