"""Connections to DuckDB, and the spelling of values and types in its SQL."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.forks import freed_by_fork
from firesteel.core.memory import memory_budget
from firesteel.core.scratch import scratch_path
from firesteel.core.threads import stopped_by
from firesteel.sql.settings import TIME_ZONE, conf

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_TYPES = {
    pa.bool_(): "BOOLEAN",
    pa.int8(): "TINYINT",
    pa.int16(): "SMALLINT",
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.float32(): "FLOAT",
    pa.float64(): "DOUBLE",
    pa.string(): "VARCHAR",
    pa.binary(): "BLOB",
    pa.date32(): "DATE",
    pa.timestamp("us"): "TIMESTAMP",
    pa.timestamp("us", "UTC"): "TIMESTAMPTZ",
}
_LONG_SQL = 100_000
_lock = freed_by_fork(threading.Lock())


class Failure(IllegalArgumentException):
    """DuckDB could not run a query."""


def type_sql(kind: pa.DataType) -> str | None:
    """None for a nested type."""
    return f"DECIMAL({kind.precision},{kind.scale})" if pa.types.is_decimal(kind) else _TYPES.get(kind)


def quoted(text: str) -> str:
    """Text as a literal. This is the only way that a user's text enters our SQL."""
    return "('" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "')"


@cache
def _database(threads: int, process: int, is_long: bool) -> "DuckDBPyConnection":
    import duckdb

    return duckdb.connect(
        config={
            "threads": threads,
            "memory_limit": f"{max(memory_budget() // 2, 1 << 28)}B",
            # DuckDB makes this folder only if it spills. Its default is in the working directory.
            "temp_directory": str(scratch_path()),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            # The first turns a list after IN into a join, which loses the order of the rows.
            # The search for repeated expressions takes the square of their number.
            "disabled_optimizers": "in_clause" + ",common_subexpressions" * is_long,
        }
    )


@contextmanager
def connection(threads: int, doing: str, length: int = 0) -> Iterator["DuckDBPyConnection"]:
    """A connection for one query. `doing` names the work in errors, and `length` is that of its SQL."""
    import duckdb

    with _lock:
        cursor = _database(threads, os.getpid(), length > _LONG_SQL).cursor()
    with cursor, stopped_by(cursor.interrupt):
        try:
            if zone := conf.get(TIME_ZONE, None):
                cursor.execute(f"SET TimeZone = {quoted(zone)}")
            yield cursor
        except duckdb.Error as error:
            reason = str(error).splitlines()[0].partition("Error: ")[2] or str(error)[:200]
            fix = " Cast to a wider type first." if "verflow" in reason or "out of range" in reason else ""
            raise Failure(f"cannot compute {shown(doing)}: {reason[:300]}{fix}") from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB has swallowed Ctrl-C.
                cursor.interrupt()
                raise KeyboardInterrupt from None
            raise


@cache
def local_zone() -> str:
    with _lock:
        return _database(1, os.getpid(), False).sql("SELECT current_setting('TimeZone')").fetchall()[0][0]
