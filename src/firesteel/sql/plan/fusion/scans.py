"""What a source offers so that DuckDB can read it without blocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.schema import Field

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from firesteel.sql.plan.fusion.statement import Statement

# These may be asked for beside slots. A position rises from row to row, perhaps with gaps.
POSITION, KEY = Field("position", pa.int64()), Field("key", pa.uint64())


class Share(NamedTuple):
    """One of several even runs of rows."""

    number: int = 0
    of: int = 1

    def span(self, count: int) -> tuple[int, int]:
        """The longer runs come first, so that threads finish together."""
        size, longer = divmod(count, self.of)
        start = self.number * size + min(self.number, longer)
        return start, start + size + (self.number < longer)


class Scan(ABC):
    """Rows at the bottom of a query."""

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def sql(self, connection: "DuckDBPyConnection", name: str, share: Share) -> str:
        """A SELECT of a share of the rows, in order. It may register something under the name."""


class ArrowScan(Scan):
    def __init__(self, load: Callable[[], pa.Table]) -> None:
        self._load = load

    @cached_property
    def _table(self) -> pa.Table:
        return self._load()

    def count(self) -> int:
        return len(self._table)

    def sql(self, connection: "DuckDBPyConnection", name: str, share: Share) -> str:
        start, stop = share.span(self.count())
        rows = self._table.slice(start, stop - start)
        # A batch goes to one thread.
        connection.register(name, pa.Table.from_batches(rows.to_batches(2 * MAX_ROWS), rows.schema))
        return f"FROM {name}"


class Select(NamedTuple):
    sql: str
    # Scans that can be cut into shares, for the results of the shares to make up the whole result.
    divisible: tuple[Scan, ...] = ()


class Fusible(ABC):
    """A source of blocks that can also be a part of a query."""

    is_query = False  # whether its blocks come from DuckDB in any case

    @abstractmethod
    def __call__(self, slots: Sequence[str]) -> Iterator[Block]: ...

    @abstractmethod
    def select(self, statement: "Statement", fields: Sequence[Field], in_order: bool) -> Select | None:
        """The same rows and values as the blocks hold, or None if these fields need the blocks."""

    def first(self, rows: int) -> "Fusible | None":
        """The first rows, if they can be had more cheaply than by reading blocks until there are enough."""
        return None


class Condition(NamedTuple):
    """A test of a column against values, or the `and` or `or` of other conditions.

    The tests are `<`, `<=`, `>`, `>=`, `in`, `not in`, `isnull`, `isnotnull` and `isnan`.
    """

    test: str
    column: Any
    values: Sequence[Any]


class Skipping(Fusible):
    """A source that can leave out rows unread. Those that are left keep their keys."""

    @property
    @abstractmethod
    def testable(self) -> Mapping[str, Any]:
        """By slot, what the source calls each column that it has statistics of."""

    @abstractmethod
    def where(self, conditions: Sequence[Condition]) -> "Skipping":
        """At least the rows that meet them all."""
