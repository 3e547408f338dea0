"""DuckDB's CSV functions."""

import glob
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from firesteel.core.block import MAX_ROWS
from firesteel.core.scratch import scratch_folder
from firesteel.core.threads import thread_count
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.plan import duck

# Left to guess, DuckDB would drop rows that start with #, and add columns for folders such as year=2024.
_FIXED = {"comment": "", "header": False, "hive_partitioning": False, "compression": "none"}


class Rejected(UnreadableFile):
    """DuckDB cannot read the file as it is."""


def query(
    function: str, path: Path, layout: Mapping[str, Any], rows: int = MAX_ROWS
) -> Iterator[pa.RecordBatch]:
    import duckdb

    arguments = [f"{key} = {_sql(value)}" for key, value in {**_FIXED, **layout}.items() if value is not None]
    sql = f"FROM {function}({duck.quoted(glob.escape(str(path)))}, {', '.join(arguments)})"
    with duck.connection(thread_count(), path.name) as connection:
        try:
            yield from connection.sql(sql).to_arrow_reader(rows)
        except (duckdb.Error, OSError, UnicodeError) as error:
            raise Rejected(str(error).splitlines()[0]) from None


def _sql(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_sql(item)}" for key, item in value.items()) + "}"
    return duck.quoted(value) if isinstance(value, str) else str(value)


@contextmanager
def written(texts: Iterable[str]) -> Iterator[Path]:
    with scratch_folder() as folder:
        path = Path(folder, "rows.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(texts)
        yield path
