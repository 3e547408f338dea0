"""The Dataset protocol on Spark. A pass is one `mapInArrow` job, with no barrier stage."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from firesteel.algorithms.text.hashing import term_slots
from firesteel.core.dataset import B, C, Dataset, P, S
from firesteel.core.errors import no_rows
from firesteel.core.memory import memory_budget, parse_size
from firesteel.engine.local import LocalDataset
from firesteel.engine.past.tally import Tally
from firesteel.engine.spark import records, worker
from firesteel.engine.spark.jobs import context_of, run_job
from firesteel.engine.spark.settings import COLLECT_LIMIT, TASK_MEMORY
from firesteel.engine.spark.shelf import Shelf, is_allowed
from firesteel.engine.spark.shipping import shipped

FAN_IN = 16  # the most summaries that one task, or the driver, merges


@dataclass(frozen=True)
class SparkDataset(Dataset[B]):
    """The records that `read` finds in each partition of `frame`, after `steps`."""

    frame: Any
    read: worker.Reader
    steps: tuple[worker.Step, ...] = ()
    positions: int | None = None  # a bound on the records' positions, where one is known
    shelf: Shelf | None = None  # a quicker way to the same records
    tally: Tally | None = None  # of the source's rows, which a pass over them fills in

    remote = True

    @property
    def task_bytes(self) -> int:
        return self._setting(*TASK_MEMORY)

    @property
    def driver_bytes(self) -> int:
        return min(8 * self._setting(*COLLECT_LIMIT), memory_budget() // 8)

    def _setting(self, name: str, default: str) -> int:
        return parse_size(self.frame.sparkSession.conf.get(name, default), name)

    def _then(self, step: Callable[..., Any], argument: Any) -> "SparkDataset[Any]":
        return replace(self, steps=(*self.steps, partial(step, argument)))

    def _written(self) -> Any:
        task = partial(worker.run_counting if self.tally else worker.run_task, self.read, self.steps)
        return self.frame.mapInArrow(shipped(self.frame.sparkSession, task), records.COLUMNS)

    def _fetch(self, frame: Any, action: str) -> list[Any]:
        rows = run_job(frame.sparkSession, action, frame.collect)
        if self.tally:
            self.tally.rows = -sum(min(row[2], 0) for row in rows)
        return [record.value for record in records.read_rows(rows)]

    def map(self, function: Callable[[B], C | None]) -> "SparkDataset[C]":
        return self._then(worker.mapped, function)

    def aggregate(self, summarise: Callable[[B], S], merge: Callable[[S, S], S]) -> S:
        if self.shelf:
            return self.shelf.serve(
                lambda frame, read: replace(self, frame=frame, read=read, shelf=None).aggregate(
                    summarise, merge
                )
            )

        def merged(position: int, boxed: Iterable[tuple[S]]) -> tuple[S]:
            return (reduce(merge, (summary for (summary,) in boxed)),)

        # Boxed, since a summary may be None.
        data = self.map(lambda block: (summarise(block),))._then(worker.combined, merged)
        count = self.positions
        while count is None or count > FAN_IN:
            count = count and -(-count // FAN_IN)
            data = _shuffled(data._then(worker.coarsened, FAN_IN)._written(), merged, count)
            data = replace(data, tally=self.tally)
            if count is None:
                break
        if not (summaries := self._fetch(data._written(), "summarise")):
            raise no_rows()
        return merged(0, summaries)[0]

    def collect(self) -> list[B]:
        return self._fetch(self._written(), "collect")

    @contextmanager
    def persist(self) -> Iterator[Dataset[B]]:
        with ExitStack() as cleanup:
            stored = self._written().persist()
            cleanup.callback(stored.unpersist)
            data, carried = _settled(stored, stored.unpersist, self.tally)
            heavy = carried > self.task_bytes // 2
            if isinstance(data, SparkDataset) and heavy and is_allowed(stored.sparkSession):
                data = replace(data, shelf=(shelf := Shelf(stored)))
                cleanup.callback(shelf.clear, _release)
            yield data

    def keep(self, level: str) -> Dataset[B]:
        """A frame that is made from the result keeps it too."""
        frame = self._written()
        session = frame.sparkSession
        if not (context := context_of(session)):  # Connect has no RDDs, so this lasts as long as the session.
            frame = frame.persist(getattr(StorageLevel, level.replace("_SER", "")))
            return _settled(frame, frame.unpersist, self.tally)[0]
        # Spark frees an RDD that nothing refers to, though never a cached DataFrame.
        rows = frame._jdf.javaRDD().persist(
            context._jvm.org.apache.spark.storage.StorageLevel.fromString(level)
        )
        stored = DataFrame(session._jsparkSession.createDataFrame(rows, frame._jdf.schema()), session)
        return _settled(stored, lambda: rows.unpersist(False), self.tally)[0]

    def regroup(
        self,
        split: Callable[[B], Iterable[tuple[int, P]]],
        combine: Callable[[int, list[P]], C],
        groups: int | None = None,
    ) -> "SparkDataset[C]":
        parts = self._then(worker.scattered, split)._written()
        return replace(_regrouped(parts, combine, groups), tally=self.tally)

    def cogroup(
        self,
        split: Callable[[B], Iterable[tuple[int, P]]],
        other: Any,
        split_other: Callable[[Any], Iterable[tuple[int, P]]],
        combine: Callable[[int, list[P]], C],
        groups: int | None = None,
    ) -> "SparkDataset[C]":
        first, second = (
            data._then(worker.scattered, scatter)._written().withColumn("origin", F.col("origin") * 2 + side)
            for side, (data, scatter) in enumerate([(self, split), (other, split_other)])
        )
        return _regrouped(first.union(second), combine, groups)

    def tasks(self, function: Callable[[P], C], items: Sequence[P]) -> "SparkDataset[C]":
        session = self.frame.sparkSession
        context = context_of(session)
        slices = min(len(items), 2 * context.defaultParallelism if context else FAN_IN)
        indices = session.range(0, len(items), 1, max(slices, 1))
        return SparkDataset(indices, partial(worker.read_items, items), positions=len(items)).map(function)


def _settled(stored: Any, release: Callable[[], Any], tally: Tally | None) -> tuple[Dataset[Any], int]:
    """The records, and about how many packed bytes a task carries.

    If they are few enough they come to the driver, where a pass needs no job. They are released unless the
    result reads them, so after an error too.
    """
    with ExitStack() as cleanup:
        cleanup.callback(release)
        totals = "min(position)", "max(position)", "sum(size)", "count(*)", "-sum(least(serial, 0))"
        census = stored.selectExpr(*totals)
        ((low, high, size, chunks, rows),) = run_job(stored.sparkSession, "prepare blocks", census.collect)
        if tally:
            tally.rows = rows or 0
        data: SparkDataset[Any] = SparkDataset(stored, records.read, positions=(high or 0) + 1)
        if low == records.FAILED:
            data._fetch(stored.where(F.col("position") == records.FAILED), "fetch the error")
        if size and size > data._setting(*COLLECT_LIMIT):
            cleanup.pop_all()
            return data, chunks * records.CHUNK_BYTES // (high + 1)
        blocks = data._fetch(stored, "collect small data")
    return LocalDataset(lambda: blocks), 0


def _release(frame: Any, read: worker.Reader) -> None:
    run_job(frame.sparkSession, "release blocks", SparkDataset(frame, read)._written().collect)


def _regrouped(parts: Any, combine: Callable[..., Any], groups: int | None) -> SparkDataset[Any]:
    spread = (groups, _own_partition(groups)) if groups else ("position",)
    return _shuffled(parts, lambda key, found: combine(key, list(found)), groups, spread)


def _own_partition(count: int) -> Any:
    """For position k, a number that Spark's hash sends to partition k."""
    partitions = term_slots(pa.array(np.arange(64 * count)), pa.int32(), count)
    found = np.unique(partitions, return_index=True)[1]
    return F.expr(f"array({', '.join(map(str, found))})[int(pmod(position, {count}))]")


def _shuffled(
    written: Any, combine: Callable[..., Any], positions: int | None, spread: Sequence[Any] = ("position",)
) -> SparkDataset[Any]:
    """One record for each position, combined from all those written with it."""
    frame = written.repartition(*spread).sortWithinPartitions(*records.ORDER)
    return SparkDataset(frame, records.read, positions=positions)._then(worker.combined, combine)
