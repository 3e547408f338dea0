"""The past of a real Spark frame: its columns' from their metadata, and its rows' from its logical plan."""

import hashlib
import re
import threading
import uuid
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from firesteel.core.forks import freed_by_fork
from firesteel.core.operations import Operation
from firesteel.core.rows import Cut, Strand
from firesteel.engine.past.filters import filter_cut
from firesteel.engine.past.trace import MARKS_KEY, Fit, Marks, marks_after

_PROCESS = uuid.uuid4().hex[:8]  # A mark that another process wrote to a file must mean nothing here.
_MOST_FITS = 4096
_fits: dict[str, Fit] = {}  # the oldest first
_lock = freed_by_fork(threading.Lock())

_KEEP_ROWS = re.compile(
    r"(Project|Sort|Window|View|SubqueryAlias|(Resolved)?Hint|Repartition\w*|WithColumns\w*|Drop|ToDF|ToSchema)\b"
    r"|Filter isnotnull\(firesteel_\w+\)$"
)
_CUT_ROWS = re.compile(r"(Filter|(Global|Local)?Limit|Deduplicate|Generate|NADrop|Sample)\b")
_SAMPLE = re.compile(r"Sample ([\d.E-]+), ([\d.E-]+), false, (-?\d+)")
_SIDE = re.compile(r"Filter .*firesteel side (\w+) (\S+) (\S+) ")


def take_marks(schema: dict[str, Any]) -> Marks:
    """Removes them from the schema's JSON, so that no stage copies or saves one."""
    marks = {}
    for field in schema["fields"]:
        if MARKS_KEY in (field.get("metadata") or ()):
            field["metadata"] = dict(field["metadata"])  # It is the user's own.
            names = str(field["metadata"].pop(MARKS_KEY)).split()
            marks[field["name"]] = frozenset(filter(None, map(_fits.get, names)))
    return marks


def marking(operations: Sequence[Operation], marks: Marks) -> Sequence[Operation]:
    """The same operations, whose outputs name their fits in their metadata."""
    if not (after := marks_after(operations, marks)):
        return operations
    notes = {name: {MARKS_KEY: " ".join(sorted(map(_name, fits)))} for name, fits in after.items()}
    return [
        replace(
            each, outputs=tuple(replace(f, notes={**f.notes, **notes.get(f.name, {})}) for f in each.outputs)
        )
        for each in operations
    ]


def _name(fit: Fit) -> str:
    with _lock:
        _fits[name := f"{_PROCESS}-{fit.serial}"] = fit
        if len(_fits) > _MOST_FITS:
            del _fits[next(iter(_fits))]
    return name


def side_marker(cut: Cut) -> str:
    """A text for a filter that keeps every row, and that `rows_of` reads back. Spark's optimiser drops it."""
    return f"firesteel side {_digest(str(cut.scale))} {cut.low} {cut.high} "


def rows_of(frame: Any, is_classic: bool) -> Strand:
    """Joins, unions and aggregates give rows that count as new."""
    root, steps = _classic_steps(frame) if is_classic else _connect_steps(frame)
    return Strand(root).after(_cut(step) for step in reversed(steps) if not _KEEP_ROWS.match(step))


def _cut(step: str) -> Cut:
    if found := _SAMPLE.match(step):
        return Cut(found[3], float(found[1]), float(found[2]), is_random=True)
    if found := _SIDE.match(step):
        return Cut(found[1], float(found[2]), float(found[3]))
    return filter_cut(step.removeprefix("Filter ")) if step.startswith("Filter ") else Cut(step)


def _is_step(text: str) -> bool:
    return bool(_KEEP_ROWS.match(text) or _CUT_ROWS.match(text))


def _classic_steps(frame: Any) -> tuple[Hashable, list[str]]:
    """From the printed plan, which takes one call to the JVM. Its columns' numbers identify a source."""
    plan = frame._jdf.queryExecution().analyzed()
    lines, depth = ("+- " + plan.toString().replace("\n", "\n   ")).rstrip().split("\n"), 0
    while (
        depth + 1 < len(lines)
        and _is_step(lines[depth][3 * depth + 3 :])
        and lines[depth + 1].startswith("   " * (depth + 1) + "+- ")
    ):
        depth += 1
    root = "\n".join(line[3 * depth + 3 :] for line in lines[depth:])
    if "#" not in root:  # A range prints no columns.
        root += plan.collectLeaves().head().output().toString()
    return _digest(root), [line[3 * place + 3 :] for place, line in enumerate(lines[:depth])]


def _connect_steps(frame: Any) -> tuple[Hashable, list[str]]:
    """From the client's own plan, in the words of the printed one."""
    node, steps = frame._plan, []
    while node._child is not None and _is_step(kind := type(node).__name__):
        if kind == "Sample" and not node.with_replacement:
            steps.append(
                f"Sample {node.lower_bound}, {node.upper_bound}, false, {node.seed}".replace("e-", "E-")
            )
        else:
            side = _SIDE.match(f"{kind} {getattr(node, 'filter', '')}")
            steps.append(side[0] if side else f"{kind} {node._plan_id}")
        node = node._child
    return ("Connect", node._plan_id), steps


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
