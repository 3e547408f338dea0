"""Firesteel's own DataFrame as a source."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.operations import Operation, Plan
from firesteel.core.rows import Cut
from firesteel.core.schema import Schema
from firesteel.engine.local import LocalDataset
from firesteel.engine.past.embedded import trace_relation
from firesteel.engine.past.tally import Tally
from firesteel.engine.past.trace import Trace
from firesteel.sql.tables import to_python

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

T = TypeVar("T")
R = TypeVar("R")


class LocalSource(ABC):
    """A frame on this machine. Its keys are always fixed, and one pass already uses every thread."""

    is_table: ClassVar[bool] = False

    @cached_property
    def tally(self) -> Tally:
        return Tally()

    @abstractmethod
    def dataset(self, columns: Sequence[str]) -> LocalDataset[Block]: ...

    def first(self, operations: Sequence[Operation], schema: Schema, name: str) -> Any:
        plan = Plan(operations, [name])
        for block in filter(None, map(plan, self.dataset(plan.inputs))):
            nulls = block.nulls(name)
            if nulls is None or not nulls.all():
                row = block.take(np.array([0 if nulls is None else nulls.argmin()]))
                return to_python(row.arrow(schema[name]))[0]
        return None

    def with_fixed_keys(self) -> Self:
        return self

    def concurrently(self, function: Callable[[T], R], items: Sequence[T], limit: int) -> list[R]:
        return list(map(function, items))


@dataclass(frozen=True)
class EmbeddedSource(LocalSource):
    frame: "DataFrame"

    @property
    def schema(self) -> Schema:
        return self.frame._schema

    def dataset(self, columns: Sequence[str]) -> LocalDataset[Block]:
        return LocalDataset(lambda: self.tally.counting(self.frame._blocks(columns)))

    def apply(self, operations: Sequence[Operation], schema: Schema) -> Any:
        return self.frame._apply(operations) if operations else self.frame

    def query(self, operations: Sequence[Operation], schema: Schema, statement: str) -> "EmbeddedSource":
        return EmbeddedSource(self.apply(operations, schema)._query(statement))

    def from_table(self, table: pa.Table) -> Any:
        from firesteel.sql.session import from_table

        return from_table(table)

    @cached_property
    def _rows(self) -> Trace:
        return trace_relation(self.frame._relation, set(), None)

    def trace(self, columns: Set[str], label: Set[str] | None) -> Trace:
        if not columns and label is None:  # Most stages of a pipeline ask no more, in every fold.
            return self._rows

        def slots(names: Set[str]) -> Set[str]:
            return names and {each.slot for each in self.frame._relation.outputs if each.field.name in names}

        return trace_relation(self.frame._relation, slots(columns), label and slots(label))

    def side(self, part: Any, cut: Cut) -> Any:
        *earlier, last = part._relation.operations
        return type(part)(replace(part._relation, operations=(*earlier, replace(last, note=cut))))
