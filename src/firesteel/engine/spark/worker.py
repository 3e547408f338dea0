"""What runs inside an executor's Python worker during a pass."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, TypeAlias

import pyarrow as pa

from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.errors import FiresteelError
from firesteel.core.threads import parallel_map
from firesteel.engine.spark import records
from firesteel.engine.spark.records import Record

KEY = "__firesteel_key"
BLOCK_BYTES = 8 << 20

Reader: TypeAlias = Callable[[Iterator[pa.RecordBatch]], Iterable[Record]]
Step: TypeAlias = Callable[[Iterable[Record]], Iterable[Record]]


def stream(read: Reader, steps: Sequence[Step], batches: Iterator[pa.RecordBatch]) -> Iterable[Record]:
    from pyspark import TaskContext

    os.environ["FIRESTEEL_THREADS"] = str(TaskContext.get().cpus())
    return reduce(lambda so_far, step: step(so_far), steps, read(batches))


def run_task(
    read: Reader, steps: Sequence[Step], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    try:
        yield from records.write(stream(read, steps, batches))
    except FiresteelError as error:
        # As a result rather than a failure, which Spark would retry in vain and bury in its own trace.
        deque(batches, maxlen=0)
        yield from records.write([Record(records.FAILED, error)])


def run_counting(
    read: Reader, steps: Sequence[Step], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """`run_task`, and then how many of the source's rows are behind its results."""
    rows = 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for batch in batches:
            rows += len(batch) if KEY in batch.schema.names else records.tallied(batch)
            yield batch

    yield from run_task(read, steps, counted())
    if rows:
        yield records.tally_row(rows)


def read_blocks(names: Sequence[str], batches: Iterator[pa.RecordBatch]) -> Iterator[Record]:
    """From the named columns and a last one of keys. Spark's batches are joined into larger blocks."""
    from pyspark import TaskContext

    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in chain(batches, [None]):
        if rows and (batch is None or rows + len(batch) > MAX_ROWS or size >= BLOCK_BYTES):
            *columns, keys = pa.concat_batches(held).columns
            held, rows, size = [], 0, 0
            block = Block(dict(zip(names, columns)), keys.to_numpy().view("uint64"))
            yield Record(TaskContext.get().partitionId(), block)
        if batch is not None:
            held.append(batch)
            rows, size = rows + len(batch), size + batch.get_total_buffer_size()


def read_items(items: Sequence[Any], batches: Iterator[pa.RecordBatch]) -> Iterator[Record]:
    """From a column of indices."""
    return (Record(index, items[index]) for batch in batches for index in batch.column(0).to_pylist())


def mapped(function: Callable[[Any], Any], stream: Iterable[Record]) -> Iterator[Record]:
    results = parallel_map(lambda record: Record(record.position, function(record.value)), stream)
    return (record for record in results if record.value is not None)


def scattered(
    split: Callable[[Any], Iterable[tuple[int, Any]]], stream: Iterable[Record]
) -> Iterator[Record]:
    return (Record(int(key), part, record.position) for record in stream for key, part in split(record.value))


def combined(combine: Callable[[int, Iterator[Any]], Any], stream: Iterable[Record]) -> Iterator[Record]:
    """One record for each run of equal positions."""
    for position, run in groupby(stream, attrgetter("position")):
        yield Record(position, combine(position, (record.value for record in run)))


def coarsened(factor: int, stream: Iterable[Record]) -> Iterator[Record]:
    return (Record(record.position // factor, record.value, record.position) for record in stream)
