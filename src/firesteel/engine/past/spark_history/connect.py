"""Through Spark Connect, from the server's plan as text and the client's own reads."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from firesteel.core.history import History
from firesteel.core.provenance import Source
from firesteel.core.secrets import HIDDEN
from firesteel.engine.past.spark_history import printed
from firesteel.engine.past.spark_history.iceberg import MOVED, table_source
from firesteel.sql.catalogs.names import dotted

_ANALYSED = re.compile(r"^== Analyzed Logical Plan ==\n.*\n((?s:.*?))\n== Optimized", re.MULTILINE)
_PLAIN_WORD = re.compile(r"[-+*/%<=>!]{1,3}|AND|OR|NOT|IN|LIKE|as|true|false|null|[-\d.:]+(E-?\d+)?")


def watch(frame: Any) -> Callable[[], History]:
    before = frame._explain_string(extended=True)
    nodes = printed.nodes_of(_ANALYSED.findall(before)[0])
    leaves, reads = printed.leaves_of(nodes), list(_reads(frame._plan))
    named = [_files(each) for each in reads if getattr(each, "_paths", None)]
    steps = printed.steps_of(nodes, lambda node: _without_texts(node.text))

    def finish() -> History:
        scans = _scans(before)
        # Caches and pinned frames cannot move, but a plan does not say which those are.
        later = _scans(frame._explain_string()) if any(map(any, scans.values())) else scans
        pinned = _pinned(
            reads, [each.text.split()[-1] for each in leaves if each.kind == "RelationV2"], scans
        )
        scans, later = scans | pinned, later | pinned
        return printed.history_of(nodes, steps, {n.number: _sources(n, named, scans, later) for n in leaves})

    return finish


def _scans(plan: str) -> dict[str, set[int | None]]:
    """The snapshots of each Iceberg table in the physical plan. Spark 3.5's runtime prints none."""
    found: dict[str, set[int | None]] = {}
    physical = plan.rpartition("== Physical Plan ==")[2]
    for name, rest in re.findall(r"BatchScan ([^\s\[]+)\[(.*(?:\(branch=|Iceberg\w*Scan\().*)", physical):
        snapshot = re.search(r"IcebergScan\(table=\S+, schemaId=\d+, snapshotId=(-?\d+)", rest)
        found.setdefault(name, set()).add(int(snapshot[1]) if snapshot else None)
    return found


def _sources(leaf: printed.Node, named: list[Source], scans: Any, later: Any) -> list[Source]:
    text = leaf.text.strip()
    if leaf.kind == "RelationV2":
        name = text.split()[-1]
        if name not in scans:
            catalog, *rest = name.split(".")
            return [Source("table", dotted(rest), catalog) if rest else Source("unknown")]
        if None in scans[name] or scans[name] != later.get(name):
            note = "Spark Connect does not say" if None in scans[name] else MOVED
            return [replace(table_source(name), note=note)]
        return [replace(table_source(name), snapshotId=each) for each in sorted(scans[name])]
    if leaf.kind not in ("Relation", "HiveTableRelation"):
        return [printed.plain_source(leaf)]
    if found := re.match(r"\[?`?(\w+)`?\.`?(\w+)`?\.`?(\w+)", text):
        return [Source("hive", dotted(found.groups()[1:]), found[1])]
    # The server prints no paths, and the client knows none that are behind a view.
    files = [each for each in named if text.lower().endswith(f"] {each.format}")]
    return files or [Source("unknown", note="Spark Connect does not say")]


def _reads(plan: Any) -> Iterator[Any]:
    waiting, seen = [plan], set()
    while waiting:
        if id(node := waiting.pop()) not in seen:
            seen.add(id(node))
            waiting += (each for each in reversed(vars(node).values()) if hasattr(each, "_plan_id"))
            if type(node).__name__ in ("DataSource", "Read"):
                yield node


def _files(read: Any) -> Source:
    return Source("files", format=(read._format or "parquet").lower(), paths=tuple(read._paths))


def _pinned(reads: list[Any], tables: list[str], scans: Any) -> dict[str, set[int | None]]:
    """The tables whose every occurrence in the plan is a read by full name with the option snapshot-id."""
    found: dict[str, list[int]] = {}
    for read in reads:
        is_named = type(read).__name__ == "Read"
        names, options = ([read.table_name], read.options) if is_named else (read._paths, read._options)
        if names and (snapshot := {k.lower(): v for k, v in (options or {}).items()}.get("snapshot-id")):
            found.setdefault(names[0], []).append(int(snapshot))
    return {name: set(ids) for name, ids in found.items() if name in scans and len(ids) == tables.count(name)}


def _without_texts(condition: str) -> str:
    """A printed text has no quotes, so only columns, calls, signs and numbers are kept."""

    def kept(word: re.Match[str]) -> str:
        if column := re.fullmatch(r"(\w+)#\d+L?", word[0]):
            return column[1]
        is_call = word[0].isidentifier() and condition.startswith("(", word.end())
        is_type = condition.endswith(" as ", 0, word.start())
        return word[0] if is_call or is_type or _PLAIN_WORD.fullmatch(word[0]) else f"'{HIDDEN}'"

    return re.sub(r"[^\s(),]+", kept, condition).strip()
