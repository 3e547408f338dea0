"""Python values as the rows of a Spark DataFrame, so that Spark can store, shuffle and recover them.

A record is a value with a position, which orders it: the partition or the key that it came from.
"""

import pickle
from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.engine.spark.packing import pack

# Spark sends Python 10,000 rows at a time whatever their size, so small rows bound a worker's memory.
CHUNK_BYTES = 2048
FAILED = -1  # the position of a record that holds an error

# `size` is 0 until a record's last chunk.
COLUMNS = "position long, origin long, serial long, size long, chunk binary"
ORDER = ("position", "origin", "serial")


class Record(NamedTuple):
    position: int
    value: Any
    origin: int = 0  # orders records of one position after a shuffle


def write(records: Iterable[Record]) -> Iterator[pa.RecordBatch]:
    serial = 0
    for position, value, origin in records:
        pickled, size = pack(value)
        edges = np.append(np.arange(0, len(pickled), CHUNK_BYTES), len(pickled)).astype(np.int32)
        count = len(edges) - 1
        chunks = pa.Array.from_buffers(pa.binary(), count, [None, pa.py_buffer(edges), pa.py_buffer(pickled)])
        numbers = np.arange(serial, serial + count)
        sizes = np.where(numbers == numbers[-1], size, 0)
        columns = [np.full(count, position), np.full(count, origin), numbers, sizes, chunks]
        yield pa.record_batch(columns, names=[*ORDER, "size", "chunk"])
        serial += count


def tally_row(rows: int) -> pa.RecordBatch:
    """Carries a number of source rows, negated, as its serial. Its chunk is empty, so no reader sees it."""
    return pa.record_batch([[0], [-1], [-rows], [0], [b""]], names=[*ORDER, "size", "chunk"])


def tallied(batch: pa.RecordBatch) -> int:
    return -int(np.minimum(batch["serial"].to_numpy(), 0).sum())


def read(batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
    return starmap(load, pickles(batches))


def pickles(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
    """Each record's position and bytes."""
    pieces: list[pa.Buffer] = []
    for batch in batches:
        chunks, start = batch["chunk"].cast(pa.large_binary()), 0
        _, offsets, data = chunks.buffers()
        edges = np.frombuffer(offsets, np.int64)[chunks.offset :]
        for row in np.flatnonzero(batch["size"].to_numpy()):
            pieces.append(data[edges[start] : edges[row + 1]])
            pickled = pieces[0] if len(pieces) == 1 else b"".join(pieces)
            pieces, start = [], row + 1
            yield batch["position"][row].as_py(), pickled
        if start < len(batch):
            pieces.append(data[edges[start] : edges[len(batch)]])


def read_rows(rows: Iterable[Any]) -> Iterator[Record]:
    """From collected rows, in the order of their positions."""
    pieces = []
    for position, _, _, size, chunk in sorted(rows, key=lambda row: row[0]):
        pieces.append(chunk)
        if size:
            yield load(position, b"".join(pieces))
            pieces = []


def load(position: int, pickled: Any) -> Record:
    value = pickle.loads(pickled)
    if position == FAILED:
        raise value
    return Record(position, value)
