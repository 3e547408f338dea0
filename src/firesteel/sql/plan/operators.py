"""Relational operators over trees. DataFrame methods and SQL statements both end here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import TypeVar

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field
from firesteel.sql.expressions.aggregation import note_groups
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import given
from firesteel.sql.expressions.dialect import Tree, conjuncts
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.function_table import GENERATORS, canonical
from firesteel.sql.expressions.names import hidden
from firesteel.sql.expressions.spelling import spelled
from firesteel.sql.expressions.terms import BOOLEAN, Term, derive
from firesteel.sql.expressions.window_specs import sort_key
from firesteel.sql.plan import queries
from firesteel.sql.plan.conditions import skipping
from firesteel.sql.plan.fusion.steps import kept_where, moved
from firesteel.sql.plan.grouping_sets import expanded
from firesteel.sql.plan.partitioned import pruned
from firesteel.sql.plan.queries import SortKey
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.windows import after, up_to

T = TypeVar("T")


def computed(relation: Relation, terms: Iterable[Term]) -> tuple[Relation, list[Term]]:
    """The relation with each term in a slot, and those slots."""
    stored = [term.stored() for term in terms]
    steps = {slot: step for term in stored for slot, step in term.steps.items()}
    return after(relation, steps.values()), [replace(term, steps={}, measures={}) for term in stored]


def _made(relation: Relation, items: Sequence[Item]) -> tuple[Relation, list[Output]]:
    """A computed column gets a slot of its own, since an equal expression would reuse its present one."""
    taken = {output.slot for output in relation.outputs} if any(i.term.origin for i in items) else set()
    outputs = [
        Output(i.field, i.term.slot) if i.term.origin and i.term.slot in taken else Output.new(i.field)
        for i in items
    ]
    relation, terms = computed(relation, (i.term.stored(o.slot) for i, o in zip(items, outputs)))
    moves = [moved(t.inputs[t.slot], o.slot) for t, o in zip(terms, outputs) if t.slot != o.slot]
    return relation.then(moves), outputs


def project(relation: Relation, items: Sequence[Item]) -> Relation:
    relation, outputs = _made(relation, items)
    return relation.showing(o._replace(table=i.table) if i.table else o for o, i in zip(outputs, items))


def keep(relation: Relation, condition: Term) -> Relation:
    relation, [term] = computed(relation, [given(condition, BOOLEAN)])
    return queries.narrowed(relation.then([kept_where(term.inputs[term.slot])]))


def row_wise(term: Term, place: str) -> Term:
    if term.measures:
        raise AnalysisException(
            f"{place} cannot hold an aggregate, as {shown(term.name)} does. Use agg first."
        )
    return term


def where(relation: Relation, tree: Tree) -> Relation:
    """Python runs last, so that `x.isNotNull() & f(x)` gives it no null."""
    if any(
        isinstance(node, exp.Window) for node in tree.walk(prune=lambda node: isinstance(node, exp.Query))
    ):
        raise AnalysisException("a filter cannot hold a window function. Make it a column first.")
    scope = Scope(relation, looks_back=True)
    terms = [row_wise(scope.term(part), "a filter") for part in conjuncts(tree)]
    relation = skipping(relation, terms)
    for slot, most in _ceilings(scope, tree):
        relation = up_to(relation, slot, most)
    if plain := [given(term, BOOLEAN) for term in terms if not term.steps]:
        whole = plain[0] if len(plain) == 1 else derive(" AND ".join(map(str, plain)), BOOLEAN, *plain)
        relation = keep(pruned(relation, plain), whole)
    relation = reduce(keep, (term for term in terms if term.steps), relation)
    return relation.consulting(scope.consulted).noting("filter", condition=spelled(tree))


def _ceilings(scope: Scope, condition: Tree) -> Iterator[tuple[str, int]]:
    """The slots for which the condition names a whole number that they may not exceed."""
    for part in conjuncts(condition):
        match part, part.this, part.expression:
            case exp.LT() | exp.LTE() | exp.EQ(), exp.Column(), exp.Literal() | exp.Placeholder():
                column, bound = scope.term(part.this), scope.term(part.expression).value
                if column.origin and type(bound) is int:
                    yield column.slot, bound - isinstance(part, exp.LT)


def generated(relation: Relation, tree: Tree, outer: bool = False) -> tuple[Relation, list[Item]] | None:
    """If the tree calls a generator such as explode: the relation with a row for each result, and those."""
    call = tree.this if isinstance(tree, exp.Alias | exp.Aliases) else tree
    if not (isinstance(call, exp.Anonymous) and canonical(call.name) in GENERATORS):
        return None
    from firesteel.sql.plan.generating import generate

    aliases = [tree.alias] if isinstance(tree, exp.Alias) else [a.name for a in tree.expressions]
    terms = [row_wise(Scope(relation).term(argument), call.name) for argument in call.expressions]
    relation, outputs = generate(
        relation, canonical(call.name), terms, aliases if call is not tree else (), outer
    )
    return relation, list(map(Item.of, outputs))


def with_columns(relation: Relation, trees: Mapping[str, Tree]) -> Relation:
    aliases: dict[str, Term] = {}
    scope, items = Scope(relation, aliases=aliases), {}
    for name, tree in trees.items():
        relation, made = generated(relation, tree) or (relation, scope.items(tree))
        if len(made) != 1:
            raise AnalysisException(f"{shown(name)} would be {len(made)} columns. Use select.")
        items[name.lower()] = Item(row_wise(made[0].term, "withColumn"), replace(made[0].field, name=name))
        aliases[name.lower()] = made[0].term
    relation, outputs = _made(relation.consulting(scope.consulted), list(items.values()))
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
    sort_keys = [_sort_key(scope, tree, [item.term for item in items]) for tree in order]
    terms = [*(item.term for item in items), *conditions, *(key.term for key in sort_keys)]
    if group is not None or having or any(term.measures for term in terms):
        relation = _aggregated(keyed, keys, terms).noting("aggregate")
    if having:
        relation = keep(relation, *conditions).noting("filter", condition=spelled(having))
    relation = project(relation.consulting(scope.consulted), items)
    done = {slot for item in items for slot in item.term.steps}
    return _sorted(relation, [_without(key, done) for key in sort_keys]) if sort_keys else relation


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


def _sort_key(scope: Scope, tree: Tree, listed: Sequence[Term] = ()) -> SortKey:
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


def _sorted(relation: Relation, keys: Sequence[SortKey]) -> Relation:
    relation, terms = computed(relation, (key.term for key in keys))
    rows = queries.ordered(relation, [key._replace(term=term) for key, term in zip(keys, terms)])
    return replace(rows, lineage=relation.lineage)


def order_by(relation: Relation, trees: Iterable[Tree]) -> Relation:
    scope, listed = Scope(relation, looks_back=True), list(map(Term.of, relation.outputs))
    keys = [_sort_key(scope, tree, listed) for tree in trees]
    return _sorted(relation, [key._replace(term=row_wise(key.term, "orderBy")) for key in keys])


def skip(relation: Relation, rows: int) -> Relation:
    """All but the first rows."""
    clauses = f"FROM rows QUALIFY row_number() OVER (ORDER BY position) > {rows}"
    rest = queries.over({"rows": relation}, clauses, order=["position"], doing="offset", keys_from="rows")
    return replace(
        rest.noting("offset", rows=rows),
        outputs=relation.outputs,
        earlier=relation.earlier,
        lineage=relation.lineage,
    )


def distinct(relation: Relation) -> Relation:
    groups = queries.grouped(relation, list(map(Term.of, relation.outputs)), {})
    return replace(groups.noting("dropDuplicates"), outputs=relation.outputs, lineage=relation.lineage)


def drop_duplicates(relation: Relation, columns: Iterable[Output]) -> Relation:
    rows = queries.first_of_each(relation, list(map(Term.of, columns)))
    return replace(rows.noting("dropDuplicates"), lineage=relation.lineage)
