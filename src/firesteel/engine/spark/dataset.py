"""The Dataset protocol on Spark. A pass is one `mapInArrow` job, with no barrier stage."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from pyspark.sql import functions as F

from firesteel.core.dataset import B, C, Dataset, P, S
from firesteel.core.errors import no_rows
from firesteel.core.memory import parse_size
from firesteel.engine.local import LocalDataset
from firesteel.engine.spark import records, worker
from firesteel.engine.spark.jobs import context_of, run_job
from firesteel.engine.spark.shipping import shipped

COLLECT_LIMIT = "spark.firesteel.collectLimit", "64MB"
TASK_MEMORY = "spark.firesteel.taskMemory", "32MB"
FAN_IN = 16  # the most summaries that one task, or the driver, merges


@dataclass(frozen=True)
class SparkDataset(Dataset[B]):
    """The records that `read` finds in each partition of `frame`, after `steps`."""

    frame: Any
    read: worker.Reader
    steps: tuple[worker.Step, ...] = ()
    positions: int | None = None  # a bound on the records' positions, where one is known

    remote = True

    @property
    def task_bytes(self) -> int:
        return self._setting(*TASK_MEMORY)

    def _setting(self, name: str, default: str) -> int:
        return parse_size(self.frame.sparkSession.conf.get(name, default), name)

    def _then(self, step: Callable[..., Any], argument: Any) -> "SparkDataset[Any]":
        return replace(self, steps=(*self.steps, partial(step, argument)))

    def _written(self) -> Any:
        task = partial(worker.run_task, self.read, self.steps)
        return self.frame.mapInArrow(shipped(self.frame.sparkSession, task), records.COLUMNS)

    def _fetch(self, frame: Any, action: str) -> list[Any]:
        rows = run_job(frame.sparkSession, action, frame.collect)
        return [record.value for record in records.read_rows(rows)]

    def map(self, function: Callable[[B], C | None]) -> "SparkDataset[C]":
        return self._then(worker.mapped, function)

    def aggregate(self, summarise: Callable[[B], S], merge: Callable[[S, S], S]) -> S:
        def merged(position: int, boxed: Iterable[tuple[S]]) -> tuple[S]:
            return (reduce(merge, (summary for (summary,) in boxed)),)

        # Boxed, since a summary may be None.
        data = self.map(lambda block: (summarise(block),))._then(worker.combined, merged)
        count = self.positions
        while count is None or count > FAN_IN:
            count = count and -(-count // FAN_IN)
            data = _shuffled(data._then(worker.coarsened, FAN_IN)._written(), merged, count)
            if count is None:
                break
        if not (summaries := self._fetch(data._written(), "summarise")):
            raise no_rows()
        return merged(0, summaries)[0]

    def collect(self) -> list[B]:
        return self._fetch(self._written(), "collect")

    @contextmanager
    def persist(self) -> Iterator[Dataset[B]]:
        """Blocks that are few enough come to the driver, where a pass costs far less than a job."""
        stored = self._written().persist()
        try:
            census = stored.agg(F.min("position"), F.max("position"), F.sum("size"))
            ((low, high, size),) = run_job(stored.sparkSession, "prepare blocks", census.collect)
            if low == records.FAILED:
                self._fetch(stored.where(F.col("position") == records.FAILED), "fetch the error")
            if size and size > self._setting(*COLLECT_LIMIT):
                yield SparkDataset(stored, records.read, positions=high + 1)
            else:
                blocks = self._fetch(stored, "collect small data")
                stored.unpersist()
                yield LocalDataset(lambda: blocks)
        finally:
            stored.unpersist()

    def regroup(
        self, split: Callable[[B], Iterable[tuple[int, P]]], combine: Callable[[int, list[P]], C]
    ) -> "SparkDataset[C]":
        parts = self._then(worker.scattered, split)._written()
        return _shuffled(parts, lambda key, found: combine(key, list(found)))

    def cogroup(
        self,
        split: Callable[[B], Iterable[tuple[int, P]]],
        other: Any,
        split_other: Callable[[Any], Iterable[tuple[int, P]]],
        combine: Callable[[int, list[P]], C],
    ) -> "SparkDataset[C]":
        first, second = (
            data._then(worker.scattered, scatter)._written().withColumn("origin", F.col("origin") * 2 + side)
            for side, (data, scatter) in enumerate([(self, split), (other, split_other)])
        )
        return _shuffled(first.union(second), lambda key, found: combine(key, list(found)))

    def tasks(self, function: Callable[[P], C], items: Sequence[P]) -> "SparkDataset[C]":
        session = self.frame.sparkSession
        context = context_of(session)
        slices = min(len(items), 2 * context.defaultParallelism if context else FAN_IN)
        indices = session.range(0, len(items), 1, max(slices, 1))
        return SparkDataset(indices, partial(worker.read_items, items), positions=len(items)).map(function)


def _shuffled(written: Any, combine: Callable[..., Any], positions: int | None = None) -> SparkDataset[Any]:
    """One record for each position, combined from all those written with it."""
    frame = written.repartition("position").sortWithinPartitions(*records.ORDER)
    return SparkDataset(frame, records.read, positions=positions)._then(worker.combined, combine)
