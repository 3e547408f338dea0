"""Firesteel beside MLlib in one Spark session with two executor processes, on 3.2 million flights."""

import os
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import jobs
from benchmarks.measure import Result, timed
from benchmarks.stages import Library, Race
from benchmarks.tables import Table, flights
from firesteel.core.spark_schema import schema_to_json
from firesteel.engine import open_frame
from firesteel.engine.spark.settings import COLLECT_LIMIT

WORKS = [
    "logistic",
    "forest",
    "transform",
    "transform-scores",
    "logistic-search",
    "forest-search",
    "transform-wide",  # last, since its table fills the executors' cache
]


@cache
def session() -> Any:
    from pyspark.find_spark_home import _find_spark_home

    from benchmarks.contenders import spark_session

    os.environ.update(SPARK_HOME=_find_spark_home(), SPARK_SCALA_VERSION="2.12")
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    return spark_session("local-cluster[2,1,4096]", **{"spark.executor.memory": "4g"})


def cached(table: pa.Table, parts: int = 16) -> Any:
    """The table in the executors' memory."""
    from pyspark.sql.types import StructType

    schema = StructType.fromJson(schema_to_json(open_frame(table).schema))
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(table, f"{folder}/rows.parquet", row_group_size=-(-len(table) // parts))
        frame = session().read.schema(schema).parquet(folder).cache()
        frame.count()
    return frame


@cache
def _setting() -> tuple[Table, Any, Any]:
    table = flights(13)
    return table, *(
        cached(pa.Table.from_pandas(rows, preserve_index=False)) for rows in (table.train, table.test)
    )


def _auc(model: Any) -> str:
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    scored = model.transform(_setting()[2])
    return f"AUC {BinaryClassificationEvaluator(rawPredictionCol='probability').evaluate(scored):.4f}"


def _python_bytes() -> int:
    """The largest Python worker now."""
    sizes = [0]
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            sizes.append(child.memory_info().rss if "python" in child.name() else 0)
    return max(sizes)


def run(work: Callable[[], Any], quality: Callable[[Any], str], patience: float) -> Result:
    """Also counts the Spark jobs of one run, and the bytes that their tasks send to the driver."""
    context, groups, peak, done = session().sparkContext, [], [0], threading.Event()
    deadline = time.perf_counter() + patience

    def once() -> Any:
        groups.append(uuid.uuid4().hex)
        context.setJobGroup(groups[-1], "benchmark", interruptOnCancel=True)
        return work()

    def watch() -> None:
        while not done.wait(0.5):
            peak[0] = max(peak[0], _python_bytes())
            if time.perf_counter() > deadline:
                context.cancelAllJobs()

    threading.Thread(target=watch, daemon=True).start()
    try:
        seconds, result = timed(once)
    except Exception:
        if time.perf_counter() < deadline:
            raise
        return Result(patience, peak[0], "stopped unfinished")
    finally:
        done.set()
    tracker, store = context.statusTracker(), context._jsc.sc().statusStore()
    ran = tracker.getJobIdsForGroup(groups[-1])
    stages = {stage for job in ran for stage in tracker.getJobInfo(job).stageIds}
    sent = sum(store.lastStageAttempt(stage).resultSize() for stage in stages)
    return Result(
        seconds, peak[0], f"{quality(result)}, {len(ran)} jobs, {sent / 2**20:.1f} MB to the driver"
    )


def _transform(package: str, work: str) -> Callable[[], Any]:
    from pyspark.sql import functions as F

    table, train, _ = _setting()
    model = jobs.estimator(package, "logistic", table).fit(train.limit(300_000))
    unused = 100 if work.endswith("wide") else 0
    frame = train.select("*", *((F.col("distance_km") + n).alias(f"unused{n}") for n in range(unused)))
    if unused:  # Stored, or Spark would compute them only after the model has run.
        frame.cache().count()
    kept = [*train.columns, "probability", "prediction"] if work.endswith("scores") else ["*"]
    return lambda: model.transform(frame).select(kept).write.format("noop").mode("overwrite").save()


def _contenders(collect_limit: str | None) -> list[tuple[str, str, str]]:
    """Each one's name, package and limit on what it collects."""
    collecting = [("Firesteel (collecting)", "firesteel", collect_limit)] if collect_limit else []
    return [("Firesteel (distributed)", "firesteel", "0"), *collecting, ("MLlib", "pyspark", "0")]


def race(work: str, takes_part: Callable[[str], bool], patience: float) -> Iterator[tuple[str, Result]]:
    """A contender is stopped after `patience` seconds, so its time is then a lower bound."""
    table, train, _ = _setting()
    contenders = _contenders(None if work.startswith("transform") else "1GB")
    for name, package, limit in filter(lambda each: takes_part(each[0]), contenders):
        session().conf.set(COLLECT_LIMIT[0], limit)
        if work.startswith("transform"):
            yield name, run(_transform(package, work), lambda _: "rows discarded", patience)
        else:
            jobs.estimator(package, work.removesuffix("-search"), table).fit(train.sample(0.002))  # warms up
            yield name, run(partial(jobs.estimator(package, work, table).fit, train), _auc, patience)


def learn(work: Any, frame: Any) -> Any:
    """A fit, a metric or a statistic."""
    made = (getattr(work, "fit", None) or getattr(work, "evaluate", work))(frame)
    return made.collect() if hasattr(made, "collect") else made


def stage_race(
    race: Race, takes_part: Callable[[str], bool], patience: float
) -> Iterator[tuple[str, Result]]:
    frame = cached(race.table(race.spark_rows))

    def quality(model: Any) -> str:
        return f"{race.spark_rows:,} rows" + (
            f", {race.spark_quality(model, frame)}" if race.spark_quality else ""
        )

    for name, package, limit in _contenders(COLLECT_LIMIT[1]):
        session().conf.set(COLLECT_LIMIT[0], limit)
        try:
            work = race.make(Library(package))
        except AttributeError:  # MLlib lacks our additions.
            continue
        if takes_part(name):
            yield name, run(partial(learn, work, frame), quality, patience)
    frame.unpersist()
