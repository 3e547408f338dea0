"""The one view of data that stages have, whatever the user passed."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, TypeVar

import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.dataset import Dataset
from firesteel.core.hashing import distinct
from firesteel.core.operations import Operation, Plan
from firesteel.core.rows import Cut
from firesteel.core.schema import Field, Schema
from firesteel.engine.past.tally import Tally
from firesteel.engine.past.trace import NONE, Fits, Trace, cuts_of, inputs_behind
from firesteel.engine.spelling import with_one_spelling

T = TypeVar("T")
R = TypeVar("R")


class Source(Protocol):
    """A user's frame on its engine."""

    is_table: ClassVar[
        bool
    ]  # whether the user's kind is held in memory, as pandas' is, and is no lazy DataFrame

    @property
    def schema(self) -> Schema: ...

    @property
    def tally(self) -> Tally: ...

    def dataset(self, columns: Sequence[str]) -> Dataset[Block]: ...

    def first(self, operations: Sequence[Operation], schema: Schema, name: str) -> Any:
        """The column's first value after the operations that is not null, reading as little as possible."""

    def with_fixed_keys(self) -> "Source": ...

    def concurrently(self, function: Callable[[T], R], items: Sequence[T], limit: int) -> list[R]:
        """`map` for work that makes passes, with at most `limit` of them under way at once."""

    def apply(self, operations: Sequence[Operation], schema: Schema) -> Any:
        """The user's kind of frame, after the operations."""

    def query(self, operations: Sequence[Operation], schema: Schema, statement: str) -> "Source":
        """The result of SQL in which `__THIS__` is this frame after the operations."""

    def from_table(self, table: pa.Table) -> Any:
        """A small table as the user's kind of frame."""

    def trace(self, columns: Set[str], label: Set[str] | None) -> Trace:
        """See `Frame.trace`."""

    def side(self, part: Any, cut: Cut) -> Any:
        """`part`, which the user's kind of frame was just filtered to, known from now on by this cut."""


@dataclass
class _Kept:
    """Columns that were computed once, after the frame's first `done` operations."""

    data: Dataset[Block]
    columns: frozenset[str]
    done: int


@dataclass(frozen=True)
class Frame:
    """A source, and row operations that have not run yet."""

    source: Source
    schema: Schema
    operations: tuple[Operation, ...] = ()
    _kept: tuple[list[_Kept], ...] = ()  # Each list is emptied when its `persist` ends.

    def apply(self, operations: Sequence[Operation]) -> "Frame":
        schema = self.schema.with_fields(field for each in operations for field in each.outputs)
        return Frame(self.source, schema, (*self.operations, *operations), self._kept)

    def query(self, statement: str) -> "Frame":
        source = self.source.query(self.operations, self.schema, statement)
        return Frame(source, source.schema)

    def native(self) -> Any:
        """The kind of frame that the user passed."""
        result = self.source.apply(self.operations, self.schema)
        return (
            result
            if self.source.is_table
            else with_one_spelling(result, self.schema.names, len(self.source.schema))
        )

    def dataset(self, columns: Iterable[str]) -> Dataset[Block]:
        """Blocks of these columns, named exactly as in the schema. Nothing else is read or computed."""
        columns = tuple(columns)
        for kept in (each for holder in reversed(self._kept) for each in holder):
            plan = Plan(self.operations[kept.done :], columns)
            if kept.columns.issuperset(plan.inputs):
                return kept.data.map(plan)
        plan = Plan(self.operations, columns)
        return self.source.dataset(plan.inputs).map(plan)

    def first(self, column: str) -> Any:
        """A value of the column, or None if it has none."""
        return self.source.first(self.operations, self.schema, column)

    def trace(self, columns: Iterable[str], label: Iterable[str] | None) -> Trace:
        """How the rows were chosen, and the fits behind those of the columns that exist. It reads no data.

        The rows of a join are those of the side that gives the label or, for None, those of both sides.
        """

        def behind(names: Iterable[str]) -> tuple[set[str], Fits]:
            if not (wanted := {name.lower().strip("`") for name in names}):
                return wanted, NONE
            exact = [field.name for field in self.schema.fields if field.name.lower() in wanted]
            return inputs_behind(self.operations, exact)

        inputs, fits = behind(columns)
        trace = self.source.trace(inputs, None if label is None else behind(label)[0])
        return trace.after(cuts_of(self.operations), fits) if self.operations else trace

    def is_local(self) -> bool:
        """Whether passes run on this machine, as they do for a small Spark frame once it is persisted."""
        return not self.dataset([]).remote

    def with_fixed_keys(self) -> "Frame":
        """The same frame, fit to be split: each row has one key, however it is read."""
        source = self.source.with_fixed_keys()
        return self if source is self.source else Frame(source, self.schema, self.operations)

    def width(self, vectors: Field) -> int | None:
        """The size of a column's vectors: from its metadata or, failing that, from its first row."""
        if vectors.slots:
            return vectors.slots.size
        return None if (first := self.first(vectors.name)) is None else len(first)

    @contextmanager
    def persist(self, columns: Iterable[str]) -> Iterator["Frame"]:
        """The same frame, which computes those of the columns that it has only once."""
        names = list(dict.fromkeys(self.schema[name].name for name in columns if name in self.schema))
        with self.dataset(names).map(encode_text).persist() as data:
            holder = [_Kept(data, frozenset(names), len(self.operations))]
            try:
                yield replace(self, _kept=(*self._kept, holder))
            finally:
                holder.clear()


def encode_text(block: Block) -> Block:
    """Hash each text once, rather than in every pass and fold."""
    texts = {}
    for name, values in block.columns.items():
        if isinstance(values, pa.Array) and values.type in (pa.string(), pa.large_string()):
            known, codes = distinct(values)
            texts[name] = pa.DictionaryArray.from_arrays(codes, known, mask=block.nulls(name), safe=False)
    return block.with_columns(texts)
