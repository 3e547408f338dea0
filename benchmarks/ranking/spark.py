"""A race on two executors, beside MLlib, with default settings."""

import re
import threading
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa

from benchmarks import cluster
from benchmarks.ranking import local
from benchmarks.ranking.report import Heat, Time
from benchmarks.stages import Library, Race

MOST_ROWS, PATIENCE, FAR_BEHIND = 500_000, 10, 2


def _in_mllib(race: Race) -> bool:
    if race.name == "Interaction":  # MLlib's refuses vectors without metadata.
        return False
    try:
        return hasattr(race.make(Library("pyspark")), "params") or race.spark_rows > 0
    except AttributeError:  # MLlib lacks our additions.
        return False


def entrants(races: list[Race]) -> list[Race]:
    """One race for each stage, which is one made for Spark if there is such a one."""
    cluster.session()
    stages: dict[str, Race] = {}
    for race in sorted(filter(_in_mllib, races), key=lambda race: not race.spark_rows):
        stages.setdefault(re.split("[,-]", race.name)[0], race)
    return local.entrants(list(stages.values()))


@lru_cache(2)
def _cached(make: Callable[[int], pa.Table], rows: int) -> Any:
    if rows <= 1000:  # The last race's tables are no longer wanted.
        cluster.session().catalog.clearCache()
    return cluster.cached(make(rows), parts=2 if rows <= 1000 else 4)


def _job(work: Any, frame: Any) -> None:
    """A fit or a measure. A stage that learns nothing transforms, and its rows are discarded."""
    if hasattr(work, "transform"):
        work.transform(frame).write.format("noop").mode("overwrite").save()
    else:
        cluster.learn(work, frame)


def _timed(job: Callable[[], None], limit: float) -> Time:
    """The better of two runs, unless the first takes over a second."""
    context, times = cluster.session().sparkContext, []
    while len(times) < 2 and sum(times) < 1:
        started, done = time.perf_counter(), threading.Event()

        def watch(done: threading.Event = done) -> None:
            wait = limit
            while not done.wait(wait):
                context.cancelAllJobs()
                wait = 0.05

        threading.Thread(target=watch, daemon=True).start()
        try:
            job()
        except Exception:
            if time.perf_counter() - started < limit:
                raise
            return Time(min(times, default=limit), not times)
        finally:
            done.set()
        times.append(time.perf_counter() - started)
    return Time(min(times))


def heat(race: Race, rows: int) -> Heat:
    frame = _cached(race.table, min(rows, MOST_ROWS))
    mine, mllib = (partial(_job, race.make(Library(each)), frame) for each in ("firesteel", "pyspark"))
    ours = _timed(mine, PATIENCE)
    theirs = _timed(mllib, min(max(FAR_BEHIND * ours.seconds, 1), PATIENCE))
    return Heat(frame.count(), {"Spark": (ours, theirs)}, "MLlib")
