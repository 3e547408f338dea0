"""Which snapshot Spark reads. A frame holds a table, not a snapshot, so each action may read another."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from firesteel.core.provenance import MOST_ANCESTORS, SOURCES_KEY, UNKNOWN, Source, sources_in_snapshots
from firesteel.sql.catalogs.names import dotted

MOVED = "the table changed while it was read"
_ITERABLES = "org.apache.iceberg.relocated.com.google.common.collect.Iterables"
_upstream: dict[tuple[str, int], tuple[Source, ...]] = {}


@lru_cache(16)
def _static(jvm: Any, kind: str, method: str) -> Any:
    """Looking one up takes two calls to the JVM."""
    return getattr(getattr(jvm, kind), method)


def table_source(name: str) -> Source:
    """From Iceberg's name for a table, which is its folder if it has no catalog."""
    if "/" in name:
        return Source("iceberg", paths=(name,))
    catalog, *rest = name.split(".")
    return Source("iceberg", dotted(rest), dotted([catalog]))


class Reading:
    """A scan, which is asked for its snapshot now and again when the reading is over."""

    def __init__(self, jvm: Any, table: Any, scan: Any, *, may_be_planned: bool = False) -> None:
        self._jvm, self._table, self.name = jvm, table, table.name()
        report = may_be_planned and self._field(scan, "scanReportSupplier")
        report = report and report.get()
        # A scan that has listed its files reads those, whatever becomes of the table.
        self._scan = None if report else self._field(scan, "scan")
        self._first = report.snapshotId() if report else self._current()

    def _field(self, owner: Any, name: str) -> Any:
        return _static(self._jvm, "org.apache.commons.lang3.reflect.FieldUtils", "readField")(
            owner, name, True
        )

    def _current(self) -> int | None:
        from py4j.protocol import Py4JError

        try:
            snapshot = self._scan and self._scan.snapshot()
        except Py4JError:  # An incremental read has no single snapshot.
            return None
        return snapshot.snapshotId() if snapshot else None

    def source(self) -> Source:
        source = table_source(self.name)
        if self._first is None:
            return replace(source, note="an empty table, or a range of snapshots")
        if self._scan and (last := self._current()) != self._first:
            return replace(source, note=f"{MOVED}, from snapshot {self._first} to {last}")
        if (key := (self.name, self._first)) not in _upstream:
            if len(_upstream) > 256:
                _upstream.clear()
            _upstream[key] = self._made_from(self._first)
        return replace(source, snapshotId=self._first, sources=_upstream[key])

    def _made_from(self, snapshot: int) -> tuple[Source, ...]:
        table = self._table.table()
        if table.snapshot(snapshot) is None:  # A cache outlives the expiry of its snapshot.
            return ()
        ancestors = _static(self._jvm, "org.apache.iceberg.util.SnapshotUtil", "ancestorsBetween")
        limit, printed = (_static(self._jvm, _ITERABLES, name) for name in ("limit", "toString"))
        try:
            text = printed(limit(ancestors(table, snapshot, None), MOST_ANCESTORS))
        except TypeError:  # Py4J does not find the classes of a jar that was added to a live session.
            return (UNKNOWN,)
        return sources_in_snapshots(map(_summary, text.split("BaseSnapshot{")[1:]))


def _summary(printed: str) -> dict[str, str]:
    """The entries that tell a snapshot's sources."""
    summary = dict(re.findall(r"[{ ](operation|total-records|added-records)=(\w+)", printed))
    if rest := printed.partition(f"{SOURCES_KEY}=")[2]:
        summary[SOURCES_KEY] = rest
        with suppress(ValueError, RecursionError):
            summary[SOURCES_KEY] = rest[: json.JSONDecoder().raw_decode(rest)[1]]
    return summary
