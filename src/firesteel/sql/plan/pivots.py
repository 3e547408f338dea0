"""From long tables to wide ones, and back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.errors import AnalysisException, shown
from firesteel.core.operations import Operation
from firesteel.core.schema import Field, Schema, is_number
from firesteel.sql.display import cell_text
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import alike, cast, wrong_type
from firesteel.sql.expressions.dialect import Tree, call
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.function_table import canonical
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import BOOLEAN, STRING, Term, measure
from firesteel.sql.plan import operators, queries, selecting
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import from_arrow, positions
from firesteel.sql.settings import conf

_MOST_VALUES = "spark.sql.pivotMaxValues"


def pivot_values(relation: Relation, pivot: Tree, given: Sequence[Any] | None) -> pa.Table:
    """The values that get columns, in the pivot's type and as text. Unless given, the data has them."""
    relation = selecting.select(relation, [pivot])
    column = Term.of(relation.outputs[0])
    if pa.types.is_nested(kind := column.type):
        raise wrong_type(column, "a plain value to pivot on")
    if given is None:
        most = int(conf.get(_MOST_VALUES, None) or 10_000)
        found = operators.distinct(relation).limit(most + 1).table()[0]
        if len(found) > most:
            raise AnalysisException(
                f"{shown(column.name)} has more than {most:,} distinct values, and each would be a column. "
                f"Pass the values that you want, or raise {_MOST_VALUES}."
            )
        found = pa.chunked_array([pa.nulls(found.null_count, kind), *found.drop_null().chunks], kind)
    else:
        found = pa.array([None if v is None else cell_text(v, literal(v).type) for v in given], STRING)
    values = from_arrow(pa.table({"": found}), Schema([Field("", found.type)]))
    terms = [cast(Term.of(values.outputs[0]), to) for to in (kind, STRING)]
    return operators.project(values, [Item(term, Field("", term.type)) for term in terms]).table()


def pivoted(
    relation: Relation, keys: list[Tree], pivot: Tree, values: pa.Table, trees: list[Tree]
) -> Relation:
    """DuckDB aggregates each cell, and then lists the cells of each group."""
    nothing = selecting.select(relation.limit(0), trees, group=[])
    blanks: Sequence[pa.Array] = [pa.nulls(1, field.type) for field in nothing.schema]
    is_plain = all(is_number(field.type) or field.type == BOOLEAN for field in nothing.schema)
    if not is_plain:  # Spark then aggregates all rows for every cell, with those of other cells made null.
        blanks = [column.combine_chunks() for column in nothing.table().columns]
        trees = [tree.transform(_skipping_nulls) for tree in trees]
    width = len(nothing.outputs)
    cells = selecting.select(relation, [*keys, pivot, *trees], group=[*keys, pivot])
    kept, parts = cells.outputs[: -width - 1], list(map(Term.of, cells.outputs[-width - 1 :]))
    kind = pa.list_(pa.struct((f"f{n}", part.type) for n, part in enumerate(parts)))
    listed = measure(f"list({{{', '.join(f'f{n}: {part}' for n, part in enumerate(parts))}}})", kind, *parts)
    groups = queries.grouped(cells, list(map(Term.of, kept)), listed.measures)
    outputs = [
        Output.new(Field(label + f"_{field.name}" * (width > 1), field.type, field.nullable or is_plain))
        for label in values[1].fill_null("null").to_pylist()
        for field in nothing.schema
    ]
    spread = _spread(listed.inputs[listed.slot], values[0].combine_chunks(), blanks, outputs)
    return replace(groups.then([spread]), outputs=(*kept, *outputs))


def _skipping_nulls(tree: Tree) -> Tree:
    is_end = isinstance(tree, exp.Anonymous) and canonical(tree.name) in ("first", "last")
    return call(tree.name, tree.expressions[0], exp.true()) if is_end else tree


def _spread(listed: Field, values: pa.Array, blanks: Sequence[pa.Array], outputs: list[Output]) -> Operation:
    """Lists of (value, aggregates...) become a column for each value and aggregate."""
    firsts = pc.index_in(values, values).to_numpy()  # A value may be given twice.

    def run(block: Block) -> Block:
        lists = block.arrow(listed)
        met, *aggregates = lists.flatten().flatten()
        rows = np.full((len(values) + 1, len(block)), len(met), np.int32)  # The last is for other values.
        places = pc.index_in(met, values).fill_null(len(values)).to_numpy()
        rows[places, pc.list_parent_indices(lists).to_numpy()] = np.arange(len(met))
        padded = [pa.concat_arrays(pair) for pair in zip(aggregates, blanks)]
        columns = (each.take(rows[first]) for first in firsts for each in padded)
        return block.with_columns({output.slot: column for output, column in zip(outputs, columns)})

    return Operation((listed.name,), tuple(output.stored for output in outputs), run)


def unpivoted(relation: Relation, ids: list[Tree], values: list[Tree] | None, names: list[str]) -> Relation:
    """Each row gives one for each value, in turn. `names` are those of the two new columns."""
    scope = Scope(relation)
    kept = [item for tree in ids for item in scope.items(tree)]
    if values is None:
        slots = {item.term.origin.slot for item in kept if item.term.origin}
        melted = [Item(Term.of(each), each.field) for each in relation.outputs if each.slot not in slots]
    else:
        melted = [item for tree in values for item in scope.items(tree)]
    if not (count := len(melted)):
        raise AnalysisException("unpivot needs a column of values. Name one, or leave it out of the ids.")
    labels = pa.array([item.field.name for item in melted])
    terms = alike([item.term for item in melted])
    wide = operators.project(relation, [*kept, *(Item(term, Field("", term.type)) for term in terms)])
    fields = [output.stored for output in wide.outputs[-count:]]
    label = Output.new(Field(names[0], STRING, nullable=False))
    value = Output.new(Field(names[1], terms[0].type, any(term.nullable for term in terms)))

    def source(slots: Sequence[str]) -> Iterator[Block]:
        own, start = [slot for slot in slots if slot not in (label.slot, value.slot)], 0
        read = fields if value.slot in slots else []
        for block in wide.blocks([*own, *(field.name for field in read)]):
            stacked = pa.concat_arrays(list(map(block.arrow, read))) if read else None
            for first in range(0, cells := len(block) * count, MAX_ROWS):
                rows, places = np.divmod(np.arange(first, min(first + MAX_ROWS, cells)), count)
                columns = dict(block.select(own).take(rows).columns)
                columns[label.slot] = pa.DictionaryArray.from_arrays(places.astype(np.int32), labels)
                if stacked is not None:
                    columns[value.slot] = stacked.take(places * len(block) + rows)
                yield Block(columns, positions(start, start := start + len(rows)))

    return Relation(source, (*wide.outputs[:-count], label, value), past=wide.past)
