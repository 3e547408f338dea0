"""`CREATE TABLE ... AS` and `INSERT` into an Iceberg table, as SQL text."""

import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from pyspark.errors import AnalysisException

from firesteel.alias.iceberg.reading import explaining_snapshots
from firesteel.alias.iceberg.targets import is_iceberg
from firesteel.alias.iceberg.vectors import without_vectors
from firesteel.alias.iceberg.writing import sources_text
from firesteel.core.provenance import SOURCES_KEY
from firesteel.core.sessions import is_connect

_NAME = r"(?:\w+|`(?:[^`]|``)+`)"
_HEAD = re.compile(
    r"(?:(?:CREATE OR REPLACE|CREATE|REPLACE) (?:EXTERNAL )?TABLE (?:IF NOT EXISTS )?"
    r"|(?P<insert>INSERT) (?:INTO|OVERWRITE) (?:TABLE )?)(?!(?:IDENTIFIER|LOCAL|DIRECTORY) (?!\.))"
    rf"(?P<table>{_NAME}(?: \. {_NAME})*) (?:.*?\bUSING (?P<provider>\w+))?",
    re.IGNORECASE,
)
# The group is empty for blanks, comments and semicolons. A driver on a cluster may lack sqlglot.
_TOKEN = re.compile(
    rf"""[\s;]+|--[^\n]*|/\*.*?\*/|([rR]'[^']*'|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|{_NAME}|.)""", re.DOTALL
)
_BEFORE_TABLE = ("CREATE ", "REPLACE ", "EXTERNAL ", "INTO ", "OVERWRITE ")
_QUERY_STARTS = {"SELECT", "WITH", "FROM", "VALUES", "TABLE"}


class Writing(NamedTuple):
    head: str  # all before the query
    query: str
    table: str
    provider: str | None
    is_insert: bool


def writing_in(text: str) -> Writing | None:
    """None for any other statement. Spark still parses both parts, so this need not validate."""
    tokens = (token for token in _TOKEN.finditer(text) if token[1])
    if not (first := next(tokens, None)) or first[1].upper() not in ("CREATE", "REPLACE", "INSERT"):
        return None
    rest, head, depth = list(tokens), f"{first[1]} ", 0
    for place, token in enumerate(rest):
        ahead = next((each[1] for each in rest[place : place + 20] if each[1] != "("), "").upper()
        is_of_head = head.endswith(". ") or (ahead == "TABLE" and head.upper().endswith(_BEFORE_TABLE))
        if not depth and ahead in _QUERY_STARTS and not is_of_head:
            if not (found := _HEAD.match(head)):
                return None
            query, table = text[token.start() : rest[-1].end()], found["table"].replace(" . ", ".")
            return Writing(text[: token.start()], query, table, found["provider"], bool(found["insert"]))
        depth += (token[1] == "(") - (token[1] == ")")
        head += "" if depth or token[1][-1] in "'\")" else f"{token[1]} "
    return None


def run_sql(sql: Callable[..., Any], session: Any, text: str, args: Any, kwargs: dict[str, Any]) -> Any:
    """`sql` is Spark's own method."""
    with explaining_snapshots(), ExitStack() as undo:
        rows, writing = None, writing_in(text) if isinstance(text, str) else None
        with suppress(AnalysisException):  # The whole statement will raise it, with the right positions.
            if writing and is_iceberg(session, writing.table, writing.provider, writing.is_insert):
                rows = sql(session, f"({writing.query})", *args, **kwargs)
        if writing and rows is not None:
            undo.enter_context(_in_snapshots(session, sources_text(rows)))
            if (storable := without_vectors(rows)) is not rows:
                storable.createTempView(view := f"firesteel_{uuid.uuid4().hex}")
                undo.callback(session.catalog.dropTempView, view)
                text = f"{writing.head} SELECT * FROM {view}"
        return sql(session, text, *args, **kwargs)


@contextmanager
def _in_snapshots(session: Any, sources: str) -> Iterator[None]:
    """SQL has no write options. Iceberg reads a thread's properties, and its newest runtimes a setting."""
    with ExitStack() as undo:
        if is_connect(session):
            session.conf.set(key := f"spark.sql.iceberg.snapshot-property.{SOURCES_KEY}", sources)
            undo.callback(session.conf.unset, key)
        elif (properties := _threads_properties(session)) is not None:
            undo.callback(properties.set, before := properties.get())
            properties.set({**dict(before), SOURCES_KEY: sources})
        yield


def _threads_properties(session: Any) -> Any:
    """The public way to them takes a Java function, and one from Python would open a port."""
    from py4j.protocol import Py4JError

    with suppress(Py4JError):  # Without Iceberg's runtime, the statement says what is missing.
        loader = session._jsparkSession.sharedState().jarClassLoader()
        owner = loader.loadClass("org.apache.iceberg.spark.CommitMetadata")
        (field := owner.getDeclaredField("COMMIT_PROPERTIES")).setAccessible(True)
        return field.get(None)
    return None
