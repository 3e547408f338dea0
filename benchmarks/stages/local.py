"""Times a stage on one machine, through each kind of frame and beside its peers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from benchmarks.measure import timed
from benchmarks.stages import Library, Race

HEADER = "| Stage | Rows | Firesteel, ms | Peers, ms | Ratio | Quality |\n" + "|---" * 6 + "|"


def frames(table: pa.Table) -> dict[str, Callable[[], Any]]:
    import polars

    from firesteel.sql import SparkSession

    embedded = SparkSession.builder.getOrCreate().createDataFrame(table)
    return {
        "Arrow": lambda: table,
        "DataFrame": lambda: embedded,
        "Polars": lambda: polars.from_arrow(table),
        "pandas": embedded.toPandas,
    }


def ours(work: Any, frame: Any) -> Any:
    """Fits, transforms and materialises the new columns. Returns the model or the measure."""
    if not hasattr(work, "params"):
        return work(frame)
    if hasattr(work, "evaluate"):
        return work.evaluate(frame)
    model = work.fit(frame) if hasattr(work, "fit") else work
    made = model.transform(frame)
    if hasattr(made, "toArrow"):
        made.select(made.columns[len(frame.columns) :] or made.columns).toArrow()
    return model


def run(race: Race, rows: int, takes_part: Callable[[str], bool]) -> str:
    """A row of the table. The ratio is the fastest peer's time over ours on Arrow."""
    table, work, times, notes = race.table(rows), race.make(Library("firesteel")), {}, {}
    job = work.fit if race.fit_only else partial(ours, work)
    for name, frame in frames(table).items():
        if name == "Arrow" or takes_part(name):
            times[name], result = timed(partial(job, frame()), 0.5)
        if name == "Arrow" and race.quality:
            notes["ours"] = race.quality(result, table)
    peers = {}
    for name, prepare in race.peers.items():
        peers[name], result = timed(prepare(table), 0.5)
        notes |= {name: result()} if race.quality else {}
    best = min(peers, key=peers.__getitem__, default=None)
    cells = [
        race.name,
        f"{rows:,}",
        ", ".join(f"{name} {seconds * 1e3:.1f}" for name, seconds in times.items()),
        ", ".join(f"{name} {seconds * 1e3:.1f}" for name, seconds in peers.items()),
        f"{peers[best] / times['Arrow']:.1f}x" if best else "",
        "; ".join(f"{name}: {note}" for name, note in notes.items()),
    ]
    return f"| {' | '.join(cells)} |"
