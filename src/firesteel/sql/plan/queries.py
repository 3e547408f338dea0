"""Relations that DuckDB computes from all the rows of others: sorts, duplicates, and any SQL."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from firesteel.core.schema import Field
from firesteel.sql.expressions.ordering import ranked
from firesteel.sql.expressions.terms import LONG, Term, derive
from firesteel.sql.plan.fusion.query import Query
from firesteel.sql.plan.fusion.steps import InSql, moved
from firesteel.sql.plan.groups import grouped as grouped
from firesteel.sql.plan.relation import Output, Relation

_MOST_TIE_KEYS = 6  # Past this many, a wider sort costs more than a second one.


class SortKey(NamedTuple):
    term: Term
    descending: bool
    nulls_first: bool

    @property
    def value(self) -> str:
        return ranked(self.term.sql, self.term.type)

    @property
    def way(self) -> str:
        return f"{'DESC' if self.descending else 'ASC'} NULLS {'FIRST' if self.nulls_first else 'LAST'}"

    def __str__(self) -> str:
        return f"{self.value} {self.way}"


def over(
    tables: Mapping[str, Relation],
    clauses: str,
    *,
    order: Sequence[str],
    doing: str,
    used: Iterable[Term] = (),
    made: Mapping[str, Term] | None = None,
    keys_from: str | None = None,
    streams: str | None = None,
    serial: bool = False,
    is_product: bool = False,
    shared: str | None = None,
) -> Relation:
    """The rows of `SELECT ... {clauses}`, where the clauses start at FROM and name the tables.

    A table has a column for each of its slots, and `position`, which rises from row to row. `used` are the
    terms that the clauses and the order hold. `made` gives the SQL of new slots. Any other slot comes from
    the first table that has it. `order` lists ORDER BY entries that leave no ties between unlike rows.
    Rows are keyed by their place, unless each is a different row of the table `keys_from`.
    `streams` names a table whose rows each have results of their own, whatever its other rows are.
    A `serial` query runs on one thread, so that it adds floats in one order.
    A product pairs every row with every other, and is `narrowed` by later filters.
    The table `shared` is stored, once for all the queries of an evaluation that read it.
    """
    query = Query(
        tables, clauses, order, doing, list(used), made or {}, keys_from, streams, serial, is_product, shared
    )
    first, *others = (table.past for table in tables.values())
    volatile = any(table.volatile for table in tables.values())
    return Relation(query, (), volatile=volatile, past=first.beside(others))


def apart(relation: Relation) -> Relation:
    """The same columns in new slots, so that a relation can meet itself in a query."""
    new = {output.slot: Output.new(output.field).slot for output in relation.outputs}
    moves = [moved(relation.fields[slot], to) for slot, to in new.items()]
    return relation.then(moves).showing(Output(output.field, new[output.slot]) for output in relation.outputs)


def ordered(relation: Relation, keys: Sequence[SortKey]) -> Relation:
    """A stable sort."""
    relation, used, ties = _unsorted(relation)
    order = list(dict.fromkeys([*map(str, keys), *ties]))
    return _rearranged(relation, [*(key.term for key in keys), *used], "", order, "orderBy")


def _unsorted(relation: Relation) -> tuple[Relation, list[Term], list[str]]:
    """The terms and ORDER BY entries of the rows' present order. A sort that they repeat need not run."""
    sort = relation.source
    if not (
        isinstance(sort, Query)
        and sort.keys_from == "rows"
        and sort.limit is None
        and 1 < len(sort.order) <= _MOST_TIE_KEYS
        and sort.order[-1] == "position"
        and all(isinstance(step, InSql) for step in relation.operations)
    ):
        return relation, [], ["position"]
    place = Term.of(Output.new(Field("place", LONG)))
    sort = replace(sort, made={**sort.made, place.slot: derive("position", LONG)})
    return replace(relation, source=sort), [*sort.used, place], [*sort.order[:-1], place.sql]


def narrowed(relation: Relation) -> Relation:
    """A filtered product, keyed by place among the pairs that are left, so that no other need be made."""
    pairs = relation.source
    if not (
        isinstance(pairs, Query)
        and pairs.is_product
        and pairs.limit is None
        and all(isinstance(step, InSql) for step in relation.operations)
    ):
        return relation
    exposed, places = pairs.exposing_order()
    rows = replace(relation, source=exposed)
    left = replace(pairs, tables={"rows": rows}, clauses="FROM rows", used=places, made={}, streams="rows")
    return replace(relation, source=replace(left, order=list(map(str, places))), operations=())


def first_of_each(relation: Relation, keys: Sequence[Term]) -> Relation:
    """The first of the rows that agree in the keys, in the order that they had."""
    firsts = f"SELECT min(position) FROM rows GROUP BY {', '.join(map(str, keys)) or '()'}"
    return _rearranged(relation, keys, f"WHERE position IN ({firsts})", ["position"], "dropDuplicates")


def _rearranged(
    relation: Relation, used: Sequence[Term], where: str, order: list[str], doing: str
) -> Relation:
    """Whole rows, which keep their keys."""
    rows = over(
        {"rows": relation}, f"FROM rows {where}", order=order, doing=doing, used=used, keys_from="rows"
    )
    return replace(relation, source=rows.source, operations=())
