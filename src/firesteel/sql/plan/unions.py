"""The rows of several relations, one after another."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.random import draws
from firesteel.core.schema import Field
from firesteel.sql.plan.cache import Cache
from firesteel.sql.plan.fusion.scans import KEY, POSITION, Fusible, Select
from firesteel.sql.plan.fusion.statement import Statement
from firesteel.sql.plan.fusion.steps import listed, name_of
from firesteel.sql.plan.relation import Output, Relation

_FEW_CELLS = 1 << 18


class Part(NamedTuple):
    rows: Relation
    number: int
    is_keyed: bool = False  # whether it is itself the union so far


class Concatenation(Fusible):
    """The rows of several relations whose columns have the same types."""

    def __init__(self, parts: Sequence[Part], outputs: tuple[Output, ...]) -> None:
        self.parts, self.outputs = parts, outputs
        self._places = {output.slot: place for place, output in enumerate(outputs)}

    def __call__(self, slots: Sequence[str]) -> Iterator[Block]:
        """Small blocks are put together, since each costs every later step a query."""
        is_flat = not any(pa.types.is_nested(output.field.type) for output in self.outputs)
        most = min(_FEW_CELLS // max(len(self.outputs), 1), MAX_ROWS) if is_flat else 0
        fields = [self.outputs[self._places[slot]].stored for slot in slots]
        held: list[Block] = []
        rows = 0
        for block in self._blocks(slots):
            if held and rows + len(block) > most:
                yield _together(held, fields)
                held, rows = [], 0
            held.append(block)
            rows += len(block)
        if held:
            yield _together(held, fields)

    def _blocks(self, slots: Sequence[str]) -> Iterator[Block]:
        for part, number, is_keyed in self.parts:
            own = {slot: part.outputs[self._places[slot]].slot for slot in slots}
            for block in part.blocks(list(own.values())):
                # Parts may repeat each other's keys, and a row that is there twice draws twice.
                keys = block.keys if is_keyed else draws(block.keys, number, "union")
                yield Block({slot: block.columns[name] for slot, name in own.items()}, keys)

    def select(self, statement: Statement, fields: Sequence[Field], in_order: bool) -> Select | None:
        if in_order or POSITION in fields or KEY in fields or 2 * len(self.parts) > statement.room:
            return None
        selects, divisible = [], []
        for part, _, _ in self.parts:
            own = [part.outputs[self._places[field.name]].stored for field in fields]
            rows = statement.rows(part, list({field.name: field for field in own}.values()))
            selects.append(f"SELECT {listed(zip(map(name_of, own), fields))} FROM ({rows.sql})")
            divisible.append(rows.divisible)
        return Select(" UNION ALL ".join(selects), tuple(chain(*divisible)) if all(divisible) else ())


def _together(blocks: Sequence[Block], fields: Iterable[Field]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    columns = {field.name: pa.concat_arrays([block.arrow(field) for block in blocks]) for field in fields}
    return Block(columns, np.concatenate([block.keys for block in blocks]))


def concatenate(left: Relation, right: Relation, fields: Iterable[Field]) -> Relation:
    """The columns keep the slots of the left side, so that `left["a"]` still finds its own."""
    parts = _parts_of(left)
    slots = [output.slot for output in left.outputs]
    outputs = tuple(map(Output, fields, slots) if len(set(slots)) == len(slots) else map(Output.new, fields))
    source = Concatenation([*parts, Part(right, parts[-1].number + 1)], outputs)
    past = left.past.beside([right.past]).then("union")
    return Relation(source, outputs, volatile=left.volatile or right.volatile, past=past)


def _parts_of(left: Relation) -> Sequence[Part]:
    """A long chain of unions stays flat, and a cache within it changes no key."""
    below = left
    while isinstance(below.source, Cache) and not below.operations:
        below = below.source.relation
    union = below.source
    if not isinstance(union, Concatenation) or below.operations or left.outputs != union.outputs:
        return [Part(left, 0)]
    return union.parts if below is left else [Part(left, union.parts[-1].number, is_keyed=True)]
