"""Groups of rows and their aggregates."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.schema import Field
from firesteel.sql.expressions.terms import LONG, Measure, Term, derive
from firesteel.sql.plan.cache import cached
from firesteel.sql.plan.fusion import sums
from firesteel.sql.plan.fusion.query import Query
from firesteel.sql.plan.fusion.scans import POSITION, ArrowScan, Fusible, Select
from firesteel.sql.plan.fusion.statement import Statement, attempt
from firesteel.sql.plan.fusion.steps import listed, name_of
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import numbered, recut


def grouped(relation: Relation, keys: Sequence[Term], measures: Mapping[str, Measure]) -> Relation:
    """Groups come in the order of their keys, so their row keys follow from their content alone."""
    keys = list({key.slot: key for key in keys}.values())
    plain = {slot: measure for slot, measure in measures.items() if not measure.fold}
    if len(plain) < len(measures):
        return _with_folds(relation, keys, plain, measures)
    groups = _Groups(relation, keys, measures)
    outputs = tuple(Output(field, slot) for slot, (_, field) in groups.columns().items())
    tables = {"groups": Relation(groups, outputs)}
    query = Query(tables, "FROM groups", list(map(str, keys)), groups.doing, keys, {})
    return Relation(query, (), volatile=relation.volatile, past=relation.past)


def summarises(groups: Relation, rows: Relation) -> bool:
    """Whether one relation is made of groups of the query behind the other."""
    source, is_grouped = groups.source, False
    while source is not rows.source:
        if isinstance(source, _Groups):
            source, is_grouped = source.rows.source, True
        elif isinstance(source, Query) and len(source.tables) == 1:
            source = next(iter(source.tables.values())).source
        else:
            return False
    return is_grouped and isinstance(source, Query)


@dataclass(frozen=True, eq=False)
class _Groups(Fusible):
    """In no order, so they are only ever read through a sort."""

    rows: Relation
    keys: Sequence[Term]
    measures: Mapping[str, Measure]

    @property
    def doing(self) -> str:
        return ", ".join(term.name for term in [*self.keys, *(each.term for each in self.measures.values())])

    def columns(self) -> dict[str, tuple[str, Field]]:
        # 0.0 and -0.0 are one group, and DuckDB would show whichever it met first.
        keys = {k.slot: (f"{k} + 0" if pa.types.is_floating(k.type) else k.sql, k.type) for k in self.keys}
        measures = {slot: (each.term.sql, each.term.type) for slot, each in self.measures.items()}
        return {slot: (sql, Field(slot, kind)) for slot, (sql, kind) in (keys | measures).items()}

    def __call__(self, slots: Sequence[str]) -> Iterator[Block]:
        columns = self.columns()
        fields = [columns[slot][1] for slot in slots]
        table = attempt(self.doing, lambda each: each.table(self.select(each, fields, False).sql))
        return numbered(recut(table.to_batches(), repeat(MAX_ROWS)), fields)

    def select(self, statement: Statement, fields: Sequence[Field], in_order: bool) -> Select:
        measures = [self.measures[field.name] for field in fields if field.name in self.measures]
        columns = self.columns()
        if any(measure.serial for measure in measures):
            groups = statement.scanning(ArrowScan(lambda: attempt(self.doing, self._repeatable)))
            return Select(f"SELECT {listed((name_of(field), field) for field in fields)} {groups.sql}")
        rows, keys = self._input(statement, measures), ", ".join(map(str, self.keys))
        shown = listed(columns[field.name] for field in fields)
        return Select(f"SELECT {shown} FROM ({rows.sql}) GROUP BY {keys or '()'}")

    def _repeatable(self, statement: Statement) -> pa.Table:
        """Of all the measures, since another choice of them could change the order of the additions."""
        rows = self._input(statement, list(self.measures.values()))
        return sums.repeatable(statement, rows, list(map(str, self.keys)), list(self.columns().values()))

    def _input(self, statement: Statement, measures: Sequence[Measure]) -> Select:
        terms = [*self.keys, *(measure.term for measure in measures)]
        fields = {slot: field for term in terms for slot, field in term.inputs.items()}
        is_placed = any(POSITION.name in term.sql for term in terms)
        return statement.rows(self.rows, [*fields.values(), *[POSITION] * is_placed])


def _with_folds(
    relation: Relation, keys: Sequence[Term], plain: Mapping[str, Measure], measures: Mapping[str, Measure]
) -> Relation:
    """DuckDB finds the groups, and Python computes some of their aggregates."""
    if relation.volatile:  # The rows are read twice.
        terms_read = [*keys, *(measure.term for measure in measures.values())]
        read = {slot: Output(field, slot) for term in terms_read for slot, field in term.inputs.items()}
        relation = replace(cached(relation.showing(read.values())), volatile=True)
    members = Output.new(Field("members", pa.list_(LONG)))
    listing = {members.slot: Measure(derive("list(position)", members.field.type), serial=False)}
    # Rows that are read from blocks have positions without gaps.
    counted = replace(relation, source=relation.blocks, operations=())
    groups = grouped(counted, keys, {**plain, **listing} if keys else plain)

    def source(slots: Sequence[str]) -> Iterator[Block]:
        folds = {slot: fold for slot in slots if slot in measures and (fold := measures[slot].fold)}
        others = [slot for slot in slots if slot not in folds]
        blocks = [Block({}, np.zeros(1, np.uint64))]
        if keys or others:
            blocks = list(groups.blocks([*others, members.slot] if keys and folds else others))
        if not (count := sum(map(len, blocks))):
            return
        numbers = (
            _group_numbers([block.arrow(members.stored) for block in blocks]) if keys and folds else None
        )
        results = {
            slot: fold(_with_groups(relation.blocks(list(measures[slot].term.inputs)), numbers), count)
            for slot, fold in folds.items()
        }
        for block in blocks:
            first = int(block.keys[0])
            yield block.with_columns({slot: each.slice(first, len(block)) for slot, each in results.items()})

    terms = {key.slot: key for key in keys} | {slot: measure.term for slot, measure in measures.items()}
    outputs = tuple(Output(Field(slot, term.type), slot) for slot, term in terms.items())
    volatile = relation.volatile or any(measure.volatile for measure in measures.values())
    return Relation(source, outputs, volatile=volatile, past=relation.past).showing(())


def _group_numbers(members: Sequence[pa.Array]) -> Array:
    """Each row's group, from each group's rows."""
    sizes = np.concatenate([each.value_lengths().to_numpy() for each in members])
    rows = np.concatenate([each.flatten().to_numpy() for each in members])
    groups = np.empty(len(rows), np.int64)
    groups[rows] = np.repeat(np.arange(len(sizes)), sizes)
    return groups


def _with_groups(blocks: Iterable[Block], groups: Array | None) -> Iterator[tuple[Block, Array]]:
    start = 0
    for block in blocks:
        yield block, np.zeros(len(block), np.int64) if groups is None else groups[start : start + len(block)]
        start += len(block)
