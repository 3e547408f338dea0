"""Projections, filters and other simple operators, which DataFrame methods and SQL statements share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

from sqlglot import exp

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import given
from firesteel.sql.expressions.dialect import Tree, conjuncts
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.spelling import spelled
from firesteel.sql.expressions.terms import BOOLEAN, Term, derive
from firesteel.sql.plan import queries
from firesteel.sql.plan.conditions import skipping
from firesteel.sql.plan.fusion.steps import kept_where, moved
from firesteel.sql.plan.partitioned import pruned
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.windows import after, up_to


def computed(relation: Relation, terms: Iterable[Term]) -> tuple[Relation, list[Term]]:
    """The relation with each term in a slot, and those slots."""
    stored = [term.stored() for term in terms]
    steps = {slot: step for term in stored for slot, step in term.steps.items()}
    return after(relation, steps.values()), [replace(term, steps={}, measures={}) for term in stored]


def slotted(relation: Relation, items: Sequence[Item]) -> tuple[Relation, list[Output]]:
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
    relation, outputs = slotted(relation, items)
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
