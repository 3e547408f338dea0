"""Where data came from: the record of a source, as a saved model and a written table's snapshot hold it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

from firesteel.core.secrets import redacted

VERSION = 1
SOURCES_KEY = "firesteel.sources"  # in the summary of an Iceberg snapshot, or a Hive table's properties
MOST_ANCESTORS = 100
_MOST_CHARACTERS, _MOST_DEPTH = 32_000, 8  # A summary is read with the table, and a table may feed itself.

Kind = Literal["iceberg", "hive", "table", "files", "memory", "unknown"]


@dataclass(frozen=True)
class Source:
    """A table or some files. It never holds an option or a setting, since those hold credentials."""

    kind: Kind
    name: str | None = None  # `db.table` without the catalog, with backticks around a part that needs them
    catalog: str | None = None
    snapshotId: int | None = None  # of an Iceberg table. None means that it is not known.
    format: str | None = None
    paths: tuple[str, ...] = ()  # the files, folders or patterns that were named
    sources: tuple["Source", ...] = ()  # what the table was made from
    note: str | None = None  # why something is not known
    isLatest: bool = field(default=False, compare=False)  # read without time travel. It is not recorded.

    @property
    def table(self) -> str | None:
        """The name to read it by."""
        return f"{self.catalog}.{self.name}" if self.catalog and self.name else self.name

    def __str__(self) -> str:
        text = self.table or ", ".join(self.paths) or {"memory": "data in memory"}.get(self.kind, "unknown")
        if self.kind == "iceberg":
            text += f" at snapshot {'unknown' if self.snapshotId is None else self.snapshotId}"
        return redacted(f"{text} ({self.note})" if self.note else text)

    def asDict(self) -> dict[str, Any]:
        texts = {"name": self.name, "catalog": self.catalog, "format": self.format, "note": self.note}
        fields: dict[str, Any] = {"kind": self.kind, **{k: redacted(v) for k, v in texts.items() if v}}
        fields |= {"paths": list(map(redacted, self.paths)), "sources": [s.asDict() for s in self.sources]}
        fields["snapshotId"] = self.snapshotId
        return {key: value for key, value in fields.items() if value not in (None, [])}

    @staticmethod
    def fromDict(fields: Mapping[str, Any]) -> "Source":
        names = fields.keys() & {"name", "catalog", "format", "note"}
        texts: dict[str, Any] = {key: str(fields[key]) for key in names}
        return Source(
            fields["kind"],
            snapshotId=int(fields["snapshotId"]) if "snapshotId" in fields else None,
            paths=tuple(map(str, fields.get("paths", ()))),
            sources=tuple(map(Source.fromDict, fields.get("sources", ()))),
            **texts,
        )


MEMORY, UNKNOWN = Source("memory"), Source("unknown")


def with_upstream(sources: Iterable[Source]) -> Iterator[Source]:
    """Each source, followed by all that it was made from."""
    for source in sources:
        yield source
        yield from with_upstream(source.sources)


def sources_to_json(sources: Iterable[Source]) -> str:
    """The value for `SOURCES_KEY`. The furthest generations are left out if it would be long."""
    sources, kept = tuple(sources), ""
    for depth in range(_MOST_DEPTH):
        listed = [_pruned(source, depth).asDict() for source in sources]
        text = json.dumps({"version": VERSION, "sources": listed}, separators=(",", ":"))
        if text == kept or (kept and len(text) > _MOST_CHARACTERS):
            break
        kept = text
    return kept


def _pruned(source: Source, depth: int) -> Source:
    return replace(source, sources=tuple(_pruned(each, depth - 1) for each in source.sources if depth))


def sources_in_snapshots(summaries: Iterable[Any]) -> tuple[Source, ...]:
    """From the summaries of a snapshot and of its ancestors, back to a write that replaced every row."""
    texts = []
    for summary in islice(summaries, MOST_ANCESTORS):
        texts.append(summary.get(SOURCES_KEY))
        operation = summary.get("operation")
        is_compaction = getattr(operation, "value", operation) == "replace"
        if not is_compaction and summary.get("total-records") == (summary.get("added-records") or "0"):
            break
    return sources_from_json(texts)


def sources_from_json(texts: Iterable[str | None]) -> tuple[Source, ...]:
    """From values of `SOURCES_KEY`. It never raises."""
    distinct = dict.fromkeys(filter(None, texts))
    return tuple(dict.fromkeys(source for text in distinct for source in _parsed(text)))


def _parsed(text: str) -> list[Source]:
    try:
        record = json.loads(text)
        return list(map(Source.fromDict, record["sources"])) if record["version"] == VERSION else [UNKNOWN]
    except Exception:  # Anyone may have written it.
        return [UNKNOWN]
