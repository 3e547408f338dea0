"""Rows in parts that each have one value of some columns, so that a filter can pass over whole parts."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.schema import Field, Schema
from firesteel.sql.expressions.casts import cast
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import Term
from firesteel.sql.plan import duck
from firesteel.sql.plan.fusion.scans import Fusible, Select
from firesteel.sql.plan.fusion.statement import Statement
from firesteel.sql.plan.fusion.steps import InSql, kept_where, moved
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import from_arrow
from firesteel.sql.plan.unions import Concatenation, Part


@dataclass(frozen=True, eq=False)
class _Parts(Fusible):
    rows: Concatenation
    values: Relation  # a row for each part, keyed by its number

    def __call__(self, slots: Sequence[str]) -> Iterator[Block]:
        return self.rows(slots)

    def select(self, statement: Statement, fields: Sequence[Field], in_order: bool) -> Select | None:
        return self.rows.select(statement, fields, in_order) if self.rows.parts else None


def partitioned(parts: Sequence[Relation], columns: Sequence[tuple[Field, Sequence[str | None]]]) -> Relation:
    """Each column has a value for each part, as text. It takes the place of a part's column of its name."""
    texts = pa.table({field.name: pa.array(each, pa.string()) for field, each in columns})
    values = from_arrow(texts, Schema(Field(name, pa.string()) for name in texts.column_names))
    added = [Output.new(replace(field, nullable=True)) for field, _ in columns]
    for text, output in zip(values.outputs, added):
        term = cast(Term.of(text), output.field.type)
        step = moved(text.stored, output.slot) if term.origin else term.stored(output.slot).steps[output.slot]
        values = values.then([step])
    values = values.showing(added)
    typed = values.table()

    def completed(number: int, part: Relation) -> Relation:
        steps = (_constant(o, texts[n][number].as_py(), typed[n][number]) for n, o in enumerate(added))
        return part.then(steps).showing({o.field.name.lower(): o for o in [*part.outputs, *added]}.values())

    numbered = [Part(completed(number, part), number) for number, part in enumerate(parts)]
    outputs = numbered[0].rows.outputs
    return Relation(_Parts(Concatenation(numbered, outputs), values), outputs)


def _constant(output: Output, text: str | None, value: pa.Scalar) -> InSql:
    def run(block: Block) -> Block:
        return block.with_columns({output.slot: pa.repeat(value, len(block))})

    return InSql((), (output.stored,), run, sql=cast(literal(text), output.field.type).sql, is_quick=True)


def pruned(relation: Relation, conditions: Iterable[Term]) -> Relation:
    """Without the parts in which no row can meet the conditions."""
    if not isinstance(source := relation.source, _Parts):
        return relation
    values, slots = source.values, {output.slot for output in source.values.outputs}
    for term in (term.stored() for term in conditions if term.inputs and slots.issuperset(term.inputs)):
        values = values.then([*term.steps.values(), kept_where(term.inputs[term.slot])])
    if values is not source.values:
        with suppress(duck.Failure):  # An earlier filter may keep the rows from meeting it.
            wanted = {int(key) for block in values.blocks(()) for key in block.keys}
            rows = Concatenation([p for p in source.rows.parts if p.number in wanted], source.rows.outputs)
            return replace(relation, source=_Parts(rows, source.values))
    return relation
