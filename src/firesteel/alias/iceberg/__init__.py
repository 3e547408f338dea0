"""What Iceberg needs on real Spark: ISO times, vectors as arrays, and a table's sources in its snapshot.

Four members of PySpark are wrapped: `read` and `sql` of a session, `write` and `writeTo` of a frame.
"""

import importlib
from functools import cache, wraps
from typing import Any

import pyspark.sql

from firesteel.alias.iceberg.reading import TravellingReader
from firesteel.alias.iceberg.statements import run_sql
from firesteel.alias.iceberg.writing import WriterV1, WriterV2
from firesteel.core.sessions import is_connect


def adapt(session: Any) -> None:
    """Every session of this one's kind, and their frames."""
    _adapt(is_connect(session))


@cache
def _adapt(connect: bool) -> None:
    package = "pyspark.sql.connect" if connect else "pyspark.sql"
    sessions = importlib.import_module(f"{package}.session").SparkSession
    if not connect and not pyspark.__version__.startswith("3."):
        package += ".classic"
    frames = importlib.import_module(f"{package}.dataframe").DataFrame
    read, sql, write, write_to = sessions.read.fget, sessions.sql, frames.write.fget, frames.writeTo

    @wraps(read)
    def reader(session: Any) -> Any:
        return _extended(read(session), TravellingReader, session)

    @wraps(sql)
    def query(session: Any, /, sqlQuery: str, *args: Any, **kwargs: Any) -> Any:
        return run_sql(sql, session, sqlQuery, args, kwargs)

    @wraps(write)
    def writer(frame: Any) -> Any:
        return _extended(write(frame), WriterV1, frame, write)

    @wraps(write_to)
    def writer_to(frame: Any, table: str) -> Any:
        return _extended(write_to(frame, table), WriterV2, frame, lambda rows: write_to(rows, table), table)

    sessions.read, sessions.sql, frames.write, frames.writeTo = (
        property(reader),
        query,
        property(writer),
        writer_to,
    )


def _extended(theirs: Any, ours: Any, *context: Any) -> Any:
    """Spark's object, with our methods in front of its own."""
    kind: type = type(theirs)
    theirs.__class__ = _subclass(ours, kind)
    theirs._begin(*context)
    return theirs


@cache
def _subclass(ours: type, theirs: type) -> type:
    return type(theirs.__name__, (ours, theirs), {"__doc__": theirs.__doc__})
