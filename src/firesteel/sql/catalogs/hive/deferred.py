"""A relation whose files are listed only when its rows are first wanted."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from firesteel.core.block import Block
from firesteel.core.schema import Field, Schema
from firesteel.sql.plan.fusion.scans import Fusible, Select
from firesteel.sql.plan.fusion.statement import Statement
from firesteel.sql.plan.fusion.steps import listed, name_of
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import outputs_of


def deferred(make: Callable[[], Relation], schema: Schema) -> Relation:
    """`make` gives the columns of the schema, in its order."""
    outputs = outputs_of(schema)
    return Relation(_Deferred(make, outputs), outputs)


class _Deferred(Fusible):
    def __init__(self, make: Callable[[], Relation], outputs: Sequence[Output]) -> None:
        self._make, self._outputs = make, outputs

    @cached_property
    def _made(self) -> tuple[Relation, dict[str, Field]]:
        rows = self._make()
        return rows, {outer.slot: inner.stored for outer, inner in zip(self._outputs, rows.outputs)}

    def __call__(self, slots: Sequence[str]) -> Iterator[Block]:
        rows, inner = self._made
        for block in rows.blocks([inner[slot].name for slot in slots]):
            yield Block({slot: block.columns[inner[slot].name] for slot in slots}, block.keys)

    def select(self, statement: Statement, fields: Sequence[Field], in_order: bool) -> Select | None:
        rows, inner = self._made
        own = [inner.get(field.name, field) for field in fields]
        below = statement.fused(rows, own, in_order)
        return below and below._replace(
            sql=f"SELECT {listed(zip(map(name_of, own), fields))} FROM ({below.sql})"
        )
