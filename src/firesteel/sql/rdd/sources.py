"""Partitions of a collection or of text files. They are cut as in Spark, so seeds pick the same items."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.sql.copies import Stored
from firesteel.sql.formats.finding import find_files
from firesteel.sql.formats.lines import PACKED
from firesteel.sql.rdd.base import Partitions, Reader, spans
from firesteel.sql.readwriter import DataFrameReader
from firesteel.store.location import Location

_BATCH = 1024
_LARGEST_SPLIT = 1 << 25


def of_collection(given: Iterable[Any], parts: int) -> Partitions:
    if isinstance(given, range):
        return Partitions(lambda: [partial(iter, given[span]) for span in spans(len(given), parts)])
    items = list(given)
    size = min(len(items) // parts, _BATCH) or 1  # Spark deals out whole batches.
    batches = spans(-(-len(items) // size), parts)
    readers = [Stored(items[span.start * size : span.stop * size]).read for span in batches]
    return Partitions(lambda: readers)


def _files(paths: str | Path) -> list[Location]:
    """Commas part several paths, outside the braces of a glob."""
    listed = [paths] if os.path.exists(paths) else re.split(r",(?![^{]*\})", str(paths))
    return [file for file, _ in find_files(listed, {})]


def _texts(file: Location, whole: bool = False) -> pa.ChunkedArray:
    return DataFrameReader().text(file, wholetext=whole).toArrow().column(0)


def of_whole_files(paths: str | Path) -> Partitions:
    def read(files: list[Location]) -> Iterator[tuple[str, str]]:
        for file in files:
            name = f"file:{file.path}" if file.is_local else file.uri
            yield name, "".join(_texts(file, whole=True).to_pylist())

    return Partitions(lambda: [partial(read, _files(paths))])


def of_lines(paths: str | Path, parts: int) -> Partitions:
    def readers() -> list[Reader]:
        files = [(file, file.known().size) for file in _files(paths)]
        split = min(sum(size for _, size in files) // parts, _LARGEST_SPLIT) or 1
        return [reader for file, size in files for reader in _splits(file, size, split)]

    return Partitions(readers)


def _splits(file: Location, size: int, split: int) -> list[Reader]:
    """A line goes with the byte before it. The last split may be a tenth larger than the others."""
    cuts = (
        [] if file.name.endswith(PACKED) else [c for c in range(split, size, split) if size - c > split / 10]
    )

    @cache
    def pieces() -> list[pa.ChunkedArray]:
        import pyarrow.compute as pc

        lengths = pc.binary_length(lines := _texts(file)).to_numpy()
        line_end = max(round((size - lengths.sum()) / max(len(lines), 1)), 1)
        starts = np.append(0, np.cumsum(lengths + line_end))[:-1]
        return [lines[a:b] for a, b in pairwise([0, *np.searchsorted(starts, cuts, "right"), len(lines)])]

    def read(index: int) -> Iterator[str]:
        return (line for chunk in pieces()[index].chunks for line in chunk.to_pylist())

    return [partial(read, index) for index in range(len(cuts) + 1)]
