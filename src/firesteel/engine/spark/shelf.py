"""Copies of persisted records on the executors' own disks, which Python reads without the JVM.

Carrying blocks from Spark's cache to Python costs more than most passes do. So the first pass leaves a copy
of each partition where it ran. Later passes ask Spark for one row of each, and Spark runs them where that
row is cached, which is where the copy is. A pass that misses a copy runs again from Spark's cache.
"""

import os
import pickle
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from firesteel.core.errors import FiresteelError
from firesteel.engine.spark import records
from firesteel.engine.spark.records import Record
from firesteel.engine.spark.worker import Reader

R = TypeVar("R")

LOCAL_COPIES = "spark.firesteel.localCopies"


def is_allowed(session: Any) -> bool:
    """Not where Spark encrypts its own files, since the copies are plain."""
    encrypts = session.conf.get("spark.io.encryption.enabled", "false").lower() == "true"
    return not encrypts and session.conf.get(LOCAL_COPIES, "true").lower() == "true"


class _Missing(FiresteelError):
    pass


class Shelf:
    def __init__(self, stored: Any) -> None:
        self._stored, self._name = stored, f"firesteel-{uuid.uuid4().hex}"
        self._firsts = stored.where("serial = 0").select("position")
        self._filled = False
        self._credit = 2  # A hit earns one and a miss costs two, so a restless cluster soon does without.

    def serve(self, run: Callable[[Any, Reader], R]) -> R:
        """A pass, which is given a frame and the way to read records from its partitions."""
        if self._credit < 0:
            return run(self._stored, records.read)
        if self._filled:
            with suppress(_Missing):
                result = run(self._firsts, partial(_read, self._name))
                self._credit += 1
                return result
            self._credit -= 2
        self._filled = True
        return run(self._stored, partial(_fill, self._name))

    def clear(self, run: Callable[[Any, Reader], Any]) -> None:
        """A copy that this does not reach goes with its executor's folders."""
        if self._filled:
            with suppress(Exception):
                run(self._firsts, partial(_remove, self._name))


def _path(name: str, position: int) -> Path:
    """In the executor's private folders, which Spark spreads over its disks."""
    folders = os.environ["SPARK_LOCAL_DIRS"].split(",")
    return Path(folders[position % len(folders)], f"{name}-{position}")


def _fill(name: str, batches: Iterator[pa.RecordBatch]) -> Iterator[Record]:
    found = records.pickles(batches)
    for first in found:
        path = _path(name, first[0])
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            whole = not path.exists()
            for position, pickled in chain([first], found):
                whole = whole and _append(draft, pickle.dumps(position), pickled)
                yield records.load(position, pickled)
            if whole:
                with suppress(OSError):
                    draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()


def _append(path: Path, *parts: Any) -> bool:
    """A full disk costs only the copy."""
    with suppress(OSError):
        with path.open("ab") as file:
            file.writelines(parts)
        return True
    return False


def _read(name: str, batches: Iterator[pa.RecordBatch]) -> Iterator[Record]:
    for first in _positions(batches):
        try:
            file = _path(name, first).open("rb")
        except OSError:
            raise _Missing from None
        with file:
            while file.peek(1):
                yield Record(pickle.load(file), pickle.load(file))


def _remove(name: str, batches: Iterator[pa.RecordBatch]) -> list[Record]:
    for first in _positions(batches):
        for path in _path(name, first).parent.glob(f"{name}-*"):
            path.unlink(missing_ok=True)
    return []


def _positions(batches: Iterator[pa.RecordBatch]) -> list[int]:
    return [position for batch in batches for position in batch["position"].to_pylist()]
