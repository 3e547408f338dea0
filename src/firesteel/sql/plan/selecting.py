"""Select lists, which may hold generators and aggregates, with the clauses that depend on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field
from firesteel.sql.expressions.aggregation import note_groups
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.dialect import Tree
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.names import hidden
from firesteel.sql.expressions.spelling import spelled
from firesteel.sql.expressions.terms import Term
from firesteel.sql.plan import queries
from firesteel.sql.plan.generating import generated
from firesteel.sql.plan.grouping_sets import expanded
from firesteel.sql.plan.operators import computed, keep, project, row_wise, slotted
from firesteel.sql.plan.queries import SortKey
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sorting import key_among, sorted_by
from firesteel.sql.plan.windows import after


def with_columns(relation: Relation, trees: Mapping[str, Tree]) -> Relation:
    aliases: dict[str, Term] = {}
    scope, items = Scope(relation, aliases=aliases), {}
    for name, tree in trees.items():
        relation, made = generated(relation, tree) or (relation, scope.items(tree))
        if len(made) != 1:
            raise AnalysisException(f"{shown(name)} would be {len(made)} columns. Use select.")
        items[name.lower()] = Item(row_wise(made[0].term, "withColumn"), replace(made[0].field, name=name))
        aliases[name.lower()] = made[0].term
    relation, outputs = slotted(relation.consulting(scope.consulted), list(items.values()))
    new = dict(zip(items, outputs))
    added = [output for name, output in new.items() if not relation.shows(name)]
    return relation.changing(dict.fromkeys(new, lambda old: new[old.field.name.lower()]), added)


def select(
    relation: Relation,
    trees: Iterable[Tree],
    *,
    group: Sequence[Tree] | None = None,
    sets: Sequence[Sequence[int]] | None = None,
    having: Tree | None = None,
    order: Sequence[Tree] = (),
) -> Relation:
    """A projection, or an aggregation if there is a grouping or an aggregate."""
    trees, results = list(trees), {}
    for tree in trees:
        if made := generated(relation, tree):
            relation, results[id(tree)] = made
    rows = Scope(relation, shows_tables=group is not None)
    key_terms = [row_wise(rows.term(tree), "a grouping key") for tree in group or ()]
    keyed, keys = computed(relation, key_terms)
    key_slots = {key.slot for key in keys}
    keyed, keys, flags = expanded(keyed, key_terms, keys, sets) if sets else (keyed, keys, {})
    aliases: dict[str, Term] = {}
    scope = replace(
        rows,
        keys={term.sql: key for term, key in zip(key_terms, keys)} | flags,
        key_trees={id(tree): key for tree, key in zip(group or (), keys)},
        aliases=aliases,
    )
    items: list[Item] = []
    for tree in trees:
        items += results.get(id(tree)) or scope.items(tree)
        if isinstance(tree, exp.Alias):
            aliases[tree.alias.lower()] = items[-1].term
    scope = replace(
        scope, aliases={**_by_name(items if having or order else ()), **aliases}, aliases_first=True
    )
    # In HAVING, a grouped column comes before an alias of the same name. In ORDER BY, it comes after.
    grouped = {output.field.name.lower() for output in relation.outputs if output.slot in key_slots}
    unshadowed = {name: term for name, term in scope.aliases.items() if name not in grouped}
    conditions = [replace(scope, aliases=unshadowed).term(having)] if having else []
    sort_keys = [key_among(scope, tree, [item.term for item in items]) for tree in order]
    terms = [*(item.term for item in items), *conditions, *(key.term for key in sort_keys)]
    if group is not None or having or any(term.measures for term in terms):
        relation = _aggregated(keyed, keys, terms).noting("aggregate")
    if having:
        relation = keep(relation, *conditions).noting("filter", condition=spelled(having))
    relation = project(relation.consulting(scope.consulted), items)
    done = {slot for item in items for slot in item.term.steps}
    return sorted_by(relation, [_without(key, done) for key in sort_keys]) if sort_keys else relation


def _without(key: SortKey, made: set[str]) -> SortKey:
    """A window that was computed again would meet the rows in another order, and break ties otherwise."""
    steps = {slot: step for slot, step in key.term.steps.items() if slot not in made}
    return key._replace(term=replace(key.term, steps=steps))


def _by_name(items: Iterable[Item]) -> dict[str, Term]:
    """Those whose name is theirs alone."""
    terms: dict[str, dict[str, Term]] = {}
    for item in items:
        terms.setdefault(item.field.name.lower(), {})[item.term.sql] = item.term
    return {name: term for name, alike in terms.items() if len(alike) == 1 for term in alike.values()}


def aggregate(relation: Relation, terms: list[Term]) -> Relation:
    """One row, for the whole relation."""
    return project(
        _aggregated(relation, [], terms), [Item(term, Field(term.name, term.type)) for term in terms]
    )


def _aggregated(relation: Relation, keys: list[Term], terms: list[Term]) -> Relation:
    measures = {slot: measure for term in terms for slot, measure in term.measures.items()}
    loose = {output.slot: output.field.name for output in (*relation.outputs, *hidden(relation))}
    for key in keys:
        loose.pop(key.slot, None)
    for term in terms:
        for slot in [*term.inputs, *(slot for step in term.steps.values() for slot in step.inputs)]:
            if slot in loose and slot not in measures:
                raise AnalysisException(
                    f"column {shown(loose[slot])} is neither grouped nor aggregated. "
                    "Add it to the grouping, or wrap it in an aggregate such as first()."
                )
    steps = {slot: step for measure in measures.values() for slot, step in measure.term.steps.items()}
    groups = queries.grouped(after(relation, steps.values()), keys, measures)
    note_groups(groups, relation, measures)
    outputs = tuple(output for output in relation.outputs if output.slot not in loose)
    return replace(groups, outputs=outputs, lineage=relation.lineage)
