"""The rows that a generator, such as `explode`, makes."""

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from sqlglot import exp

from firesteel.core.block import Block
from firesteel.core.errors import AnalysisException, shown
from firesteel.core.random import draws
from firesteel.core.schema import Field
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.dialect import Tree
from firesteel.sql.expressions.entries import Item
from firesteel.sql.expressions.function_table import GENERATORS, canonical
from firesteel.sql.expressions.items import Items, items_at, lengths_of
from firesteel.sql.expressions.terms import INT, Term
from firesteel.sql.plan import operators
from firesteel.sql.plan.origins import drawn_from
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.refusals import Unsupported

_FEWEST_ROWS = 8192


def generated(relation: Relation, tree: Tree, outer: bool = False) -> tuple[Relation, list[Item]] | None:
    """If the tree calls a generator such as explode: the relation with a row for each result, and those."""
    call = tree.this if isinstance(tree, exp.Alias | exp.Aliases) else tree
    if not (isinstance(call, exp.Anonymous) and canonical(call.name) in GENERATORS):
        return None
    aliases = [tree.alias] if isinstance(tree, exp.Alias) else [a.name for a in tree.expressions]
    terms = [operators.row_wise(Scope(relation).term(argument), call.name) for argument in call.expressions]
    relation, outputs = generate(
        relation, canonical(call.name), terms, aliases if call is not tree else (), outer
    )
    return relation, list(map(Item.of, outputs))


def generate(
    relation: Relation, name: str, terms: Sequence[Term], aliases: Sequence[str] = (), outer: bool = False
) -> tuple[Relation, list[Output]]:
    """The relation with its rows repeated, and the new columns, which are not yet on show."""
    rule: Any = GENERATORS[name.lower()]
    try:
        inspect.signature(rule).bind(*terms)
    except TypeError:
        raise Unsupported(f"{name} with {len(terms)} arguments") from None
    generator = rule(*terms)
    outer = outer or generator.outer
    fields = [Field("pos", INT, False)] * generator.numbered + generator.fields
    if aliases and len(aliases) != len(fields):
        raise AnalysisException(
            f"{name} makes the columns {shown([field.name for field in fields])}, but is named "
            f"{shown(list(aliases))}. Give one name for each, in a select."
        )
    names = aliases or [field.name for field in fields]
    made = [Output.new(replace(f, name=n, nullable=f.nullable or outer)) for f, n in zip(fields, names)]
    new_slots = [output.slot for output in made]
    before, [collection] = operators.computed(relation, [generator.collection])

    def source(slots: Sequence[str]) -> Iterator[Block]:
        carried = [slot for slot in slots if slot not in new_slots]
        for block in before.blocks([*carried, collection.slot]):
            collections = block.arrow(collection.inputs[collection.slot])
            lengths = lengths_of(collections)
            items, keys = Items(np.maximum(lengths, int(outer))), draws(block.keys, 0, "parent")
            size = max(len(block), _FEWEST_ROWS)  # The new blocks take about the memory of the old one.
            for start in range(0, len(items.rows), size):
                rows, places = items.rows[start : start + size], items.places[start : start + size]
                columns = dict(block.select(carried).take(rows).columns)
                if len(carried) < len(slots):
                    values = items_at(collections, rows, places)
                    new = values.flatten() if generator.unpacks else [values]
                    if generator.numbered:
                        new.insert(0, pa.array(places, INT, mask=lengths[rows] == 0))
                    columns.update(zip(new_slots, new))
                yield Block(columns, draws(keys[rows] + places.astype(np.uint64), 0, "item")).select(slots)

    return replace(before, source=drawn_from(before, source), operations=()), made
