"""A race on one machine: each kind of frame and the scorer, beside the best peer."""

import math
import signal
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

import firesteel
from benchmarks.ranking.report import LOCAL, Heat, Time
from benchmarks.stages import Fitted, Job, Library, Race, local
from firesteel.core.errors import IllegalArgumentException

FAR_BEHIND = 3  # A peer is stopped at this multiple of our time on a DataFrame.


class _Late(BaseException):
    """Not an Exception, which a peer might catch."""


def _stop(*_: Any) -> None:
    raise _Late


def best_of(job: Job, limit: float = 0, long: float = 0.3) -> tuple[Time, Any]:
    """The least time of 2 to 30 calls, and the last result. A `long` call is not repeated."""
    times: list[float] = []
    result = None
    signal.signal(signal.SIGALRM, _stop)
    while len(times) < 30 and sum(times) < (long if len(times) < 2 else 0.03 + times[0]):
        started = time.perf_counter()
        try:
            signal.setitimer(signal.ITIMER_REAL, limit)
            result = job()
            signal.setitimer(signal.ITIMER_REAL, 0)
        except _Late:
            break
        times.append(time.perf_counter() - started)
    return Time(min(times, default=limit), not times), result


def entrants(races: list[Race]) -> list[Race]:
    """Those that share a table run in a row, so that it is made once."""
    tables = [race.table for race in races]
    return sorted(races, key=lambda race: tables.index(race.table))


@lru_cache(2)
def _forms(make: Callable[[int], pa.Table], rows: int) -> dict[str, Any]:
    return {name: frame() for name, frame in local.frames(make(rows)).items()}


def _scoring(race: Race, work: Any, model: Any, table: pa.Table) -> Job | None:
    """The scorer on the whole table, after a fit where the peer's time covers one too."""
    if not hasattr(model, "params"):  # an evaluator's or a statistic's result
        return None
    try:
        score = partial(firesteel.load(model, schema=table).score, table)
    except IllegalArgumentException:  # It does not map a row to a row.
        return None
    return score if race.fit_only or not hasattr(work, "fit") else lambda: (work.fit(table), score())


def _best_peer(race: Race, table: pa.Table, limit: float) -> tuple[str, Time | None, Any]:
    found: list[tuple[Time, str, Any]] = []
    for name, prepare in race.peers.items():
        took, result = best_of(prepare(table), limit, 0.3 if limit else math.inf)
        found.append((took, name, result))
        limit = limit and min(limit, 1.5 * took.seconds + 0.02)
    fastest, name, result = min(found, key=lambda each: each[0][::-1], default=(None, "", None))
    return name, fastest, result


def heat(race: Race, rows: int) -> Heat:
    """The small heat stops no peer, and so warms up both sides for the large one."""
    forms, work, small = _forms(race.table, rows), race.make(Library("firesteel")), rows <= 1000
    job, table = work.fit if race.fit_only else partial(local.ours, work), forms["Arrow"]
    model = job(table)
    ours = {name: best_of(partial(job, forms[name]))[0] for name in LOCAL[:-1]}
    limit = max(FAR_BEHIND * ours["DataFrame"].seconds, 1.2 * max(ours.values()).seconds, 0.4)
    peer, theirs, result = _best_peer(race, table, 0 if small else limit)
    times = {name: (took, theirs) for name, took in ours.items()}
    if score := _scoring(race, work, model, table):
        predicted = best_of(result.predict)[0] if isinstance(result, Fitted) else None
        times["Scorer"] = best_of(score)[0], predicted if race.fit_only else theirs
    qualities = "", ""
    if race.quality and not small:
        qualities = race.quality(model, table), result() if result else ""
    return Heat(len(table) if len(table) > 1 else rows, times, peer, qualities)  # A reader's table is a path.
