"""What a DataFrame is inside: a source of blocks, row operations after it, and the columns on show.

Every column's values have a slot, a name that is made once and never reused. So selecting, renaming and
dropping cost nothing, two columns may share a name, and no name of a user's ever reaches DuckDB.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, cast

import numpy as np
import pyarrow as pa

from firesteel.core import provenance
from firesteel.core.block import Block
from firesteel.core.errors import AnalysisException, shown
from firesteel.core.history import NOT_KNOWN, History
from firesteel.core.operations import Operation, Plan
from firesteel.core.rows import Cut
from firesteel.core.schema import Field, Schema
from firesteel.core.threads import parallel_map, without_overflow
from firesteel.sql.lazy import LazyModule
from firesteel.sql.plan.fusion.scans import Fusible
from firesteel.sql.plan.fusion.steps import InSql, Volatile
from firesteel.sql.plan.lineage import Lineage
from firesteel.sql.plan.origins import drawn_from
from firesteel.sql.plan.outputs import Output as Output
from firesteel.sql.plan.outputs import Outputs, SchemaOf

if TYPE_CHECKING:
    from firesteel.sql.plan.fusion import blockwise, statement
else:
    blockwise = LazyModule("firesteel.sql.plan.fusion.blockwise")
    statement = LazyModule("firesteel.sql.plan.fusion.statement")

# Gives the blocks of some slots. It cuts the rows at the same places whichever slots are asked for.
Source = Callable[[Sequence[str]], Iterable[Block]]

_FEW_ROWS = 1024


@dataclass(frozen=True, eq=False)
class Relation:
    source: Source
    outputs: tuple[Output, ...]
    operations: tuple[Operation, ...] = ()
    earlier: "Relation | None" = None  # A filter or a sort may use a column that was on show before.
    lineage: Lineage | None = None
    volatile: bool = False  # whether a user's function had a part in it, so that two evaluations may differ
    past: History = NOT_KNOWN  # for provenance

    def __post_init__(self) -> None:
        if not isinstance(self.outputs, Outputs):
            object.__setattr__(self, "outputs", Outputs(self.outputs))

    @property
    def _shown(self) -> Outputs:
        return cast(Outputs, self.outputs)

    @cached_property
    def schema(self) -> Schema:
        return SchemaOf(self._shown)

    @cached_property
    def fields(self) -> dict[str, Field]:
        """Of the slots that are on show or that the operations make."""
        made = {field.name: field for step in self.operations for field in step.outputs}
        return made | {output.slot: output.stored for output in self.outputs}

    def shows(self, name: str) -> bool:
        return name.lower() in self._shown.by_name

    def find(self, name: str) -> Output:
        def called(name: str) -> list[Output]:
            return [o for o in self._shown.by_name.get(name.lower(), ()) if o.field.name == name]

        first, *others = called(name) or self._qualified(name) or called(self.schema[name].name)
        if any(other.slot != first.slot for other in others):
            raise AnalysisException(f"{len(others) + 1} columns are named {shown(name)}. Rename or drop one.")
        return first

    def all_named(self, name: str) -> list[Output]:
        """After a join, there may be several."""
        return self._shown.by_name.get(name.lower()) or [self.find(name)]

    def _qualified(self, name: str) -> list[Output]:
        table, _, bare = name.lower().partition(".")
        return (
            [] if name in self.schema else [o for o in self._shown.by_name.get(bare, ()) if o.table == table]
        )

    def chosen(self, subset: str | Sequence[str] | None) -> Sequence[Output]:
        """The columns that a `subset` argument names. None means all."""
        if subset is None:
            return self.outputs
        return [self.find(name) for name in ([subset] if isinstance(subset, str) else subset)]

    def read_from(self, *sources: provenance.Source) -> "Relation":
        """The same rows, known as all those of a table or of files."""
        return replace(self, past=History.of(*sources))

    def sources(self) -> tuple[provenance.Source, ...]:
        return self.past.sources()

    def noting(self, step: str, **details: object) -> "Relation":
        return replace(self, past=self.past.then(step, **details))

    def consulting(self, others: Sequence[History]) -> "Relation":
        """After expressions whose subqueries have these pasts."""
        return replace(self, past=self.past.beside(others)) if others else self

    def history(self) -> Iterator["Relation"]:
        relation: Relation | None = self
        while relation:
            yield relation
            relation = relation.earlier

    def showing(self, outputs: Iterable[Output]) -> "Relation":
        return replace(self, outputs=Outputs(outputs), earlier=self)

    def changing(
        self, changes: Mapping[str, Callable[[Output], Output | None]], added: Sequence[Output] = ()
    ) -> "Relation":
        """As `showing`, where only the columns of a few lower-case names are replaced or dropped."""
        return replace(self, outputs=self._shown.changed(changes, added), earlier=self)

    def then(self, operations: Iterable[Operation]) -> "Relation":
        """After operations that are written in slots."""
        steps = tuple(operations)
        volatile = self.volatile or any(isinstance(step, Volatile) for step in steps)
        past = reduce(_past_after, steps, self.past)
        return (
            replace(self, operations=self.operations + steps, volatile=volatile, past=past) if steps else self
        )

    def apply(self, operations: Iterable[Operation]) -> "Relation":
        """After operations that are written in column names."""
        relation = self
        for operation in operations:
            inputs = {name: relation.find(name).slot for name in operation.inputs}
            made = {field.name: Output.new(field) for field in operation.outputs}
            step = _in_slots(operation, inputs, list(made.values()))
            kept = [made.pop(output.field.name, output) for output in relation.outputs]
            relation = relation.then([step]).showing([*kept, *made.values()])
        return relation

    def _plan(self, slots: Sequence[str]) -> Plan:
        has_sql = any(isinstance(step, InSql) for step in self.operations)
        return blockwise.plan_for(self.operations, slots) if has_sql else Plan(self.operations, slots)

    def blocks(self, slots: Sequence[str]) -> Iterator[Block]:
        plan = self._plan(slots)
        blocks = without_overflow(lambda: self.source(plan.inputs))
        done = parallel_map(plan, blocks) if plan.steps else map(plan, blocks)
        return (block for block in done if block is not None)

    def limit(self, rows: int) -> "Relation":
        return self._limited(rows).noting("limit", rows=rows)

    def _limited(self, rows: int) -> "Relation":
        keeps_rows = not any(step.drops_rows for step in self.operations)
        if keeps_rows and isinstance(self.source, Fusible) and (first := self.source.first(rows)):
            return replace(self, source=drawn_from(replace(self, operations=()), first))

        def source(slots: Sequence[str]) -> Iterator[Block]:
            blocks = self.blocks(slots) if rows > _FEW_ROWS else self._first_blocks(slots, rows)
            left = rows
            while left and (block := next(blocks, None)) is not None:
                yield block if len(block) <= left else block.take(np.arange(left))
                left -= min(left, len(block))

        return replace(self, source=drawn_from(self, source), operations=())

    def _first_blocks(self, slots: Sequence[str], rows: int) -> Iterator[Block]:
        """Starts small and reads nothing ahead, so that `first` is quick and meets no later bad row."""
        plan = self._plan(slots)
        for number, block in enumerate(without_overflow(lambda: self.source(plan.inputs))):
            pieces: Iterable[Block] = [block]
            if number == 0 and len(block) > rows:
                parts = np.split(np.arange(len(block)), [rows, _FEW_ROWS])
                pieces = (block.take(part) for part in parts if len(part))
            yield from (piece for piece in map(plan, pieces) if piece is not None)

    def count(self) -> int:
        counted = statement.whole_count(self)
        return sum(map(len, self.blocks(()))) if counted is None else counted

    def table(self) -> pa.Table:
        stored = [output.stored for output in self.outputs]
        fields = [(field.name, field.type) for field in self.schema]
        if stored and (columns := statement.whole_table(self, stored)):
            return pa.Table.from_arrays(columns, schema=pa.schema(fields))

        def batch(block: Block) -> pa.RecordBatch:
            arrays = [pa.nulls(len(block)), *map(block.arrow, stored)]  # The first carries the row count.
            return pa.RecordBatch.from_arrays(arrays, schema=schema)

        schema = pa.schema([("", pa.null()), *fields])
        batches = parallel_map(batch, self.blocks([field.name for field in stored]))
        return pa.Table.from_batches(batches, schema).remove_column(0)


def _past_after(past: History, step: Operation) -> History:
    if not step.drops_rows:
        return past
    if isinstance(cut := step.note, Cut) and cut.is_random and isinstance(cut.scale, tuple):
        return past.then("sample", low=float(cut.low), high=float(cut.high), seed=cut.scale[0])
    return past.then("skipInvalid", stage=step.stage) if step.stage else past


def _in_slots(operation: Operation, inputs: dict[str, str], outputs: list[Output]) -> Operation:
    made = {output.field.name: output.slot for output in outputs}
    # An input goes under its name alone, unless it is overwritten, so that dropping rows copies it once.
    lent = {slot: name for name, slot in inputs.items() if name not in made}

    def run(block: Block) -> Block:
        columns = {slot: values for slot, values in block.columns.items() if slot not in lent}
        columns.update({name: block.columns[slot] for name, slot in inputs.items()})
        result = operation.run(Block(columns, block.keys))
        if not len(result):
            return result
        columns = {slot: result.columns[lent.get(slot, slot)] for slot in block.columns}
        columns.update({slot: result.columns[name] for name, slot in made.items()})
        return Block(columns, result.keys)

    stored = tuple(output.stored for output in outputs)
    return replace(operation, inputs=tuple(inputs.values()), outputs=stored, run=run)
