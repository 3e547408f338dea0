"""Saving a frame as Spark does: a folder of part files, in partition folders if asked."""

import importlib
import json
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, groupby, pairwise
from operator import itemgetter

import numpy as np
import pyarrow as pa

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.core.threads import parallel_map
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.formats.partitions import TEXT_COLUMNS, folder_name, text_columns
from firesteel.sql.formats.writing.format import Format
from firesteel.sql.formats.writing.modes import next_part, staged
from firesteel.sql.plan.relation import Output
from firesteel.sql.refusals import Unsupported
from firesteel.sql.settings import conf
from firesteel.store.atomic import surviving
from firesteel.store.location import Location, Where

# The module that holds each format's class. Those of lines need the SQL layer, which is slow to import.
_MODULES = dict.fromkeys(["csv", "json", "libsvm", "text"], "lines") | {
    "orc": "columnar",
    "parquet": "columnar",
}
_OVERWRITE_SETTING = "spark.sql.sources.partitionOverwriteMode"


def save(
    frame: DataFrame,
    path: Where,
    format: str,
    mode: str,
    partition_by: Sequence[str],
    options: Mapping[str, str],
) -> None:
    kind = _kind(format)
    target, options = Location(path).real(), dict(options)
    scope = options.pop("partitionoverwritemode", None) or conf.get(_OVERWRITE_SETTING, None) or "static"
    if mode == "overwrite" and partition_by and scope.lower() == "dynamic":
        mode = "dynamic"
    if not (limit := options.pop("maxrecordsperfile", "0")).removeprefix("-").isdecimal():
        raise IllegalArgumentException(f"the option maxRecordsPerFile is {shown(limit)}. Pass a number.")
    _check_columns(frame, partition_by)
    keys = [frame._relation.find(name) for name in partition_by]
    data = [output for output in frame._relation.outputs if output not in keys]
    writer = kind(data, options)
    if mode == "ignore" and surviving(target):
        return
    names = [key.field.name for key in keys]
    rows = _rows(frame, keys, writer)
    texts = {key.field.name for key in keys if key.field.type == pa.string()}
    with staged(target, mode, names) as folder:
        numbers, stamp = count(next_part(target) if mode == "append" else 0), uuid.uuid4()

        def write(place: str, tables: Iterable[pa.Table]) -> None:
            (folder / place).mkdir()
            writer.write(folder / place / f"part-{next(numbers):05}-{stamp}-c000{writer.suffix}", tables)

        for (place, _), pieces in groupby(_placed(_tables(rows), names, int(limit)), itemgetter(0)):
            write(place, (table for _, table in pieces))
        if not keys and not folder.children():
            write("", [])  # It keeps the schema or the header.
        if texts:
            (folder / TEXT_COLUMNS).write_bytes(
                json.dumps(sorted(texts | set(text_columns(target)))).encode()
            )
        (folder / "_SUCCESS").write_bytes(b"")


def save_file(frame: DataFrame, path: Location, format: str, options: Mapping[str, str]) -> None:
    """As one file of exactly this name, written in place."""
    _check_columns(frame, [])
    writer = _kind(format)(frame._relation.outputs, options)
    writer.write(path, _tables(_rows(frame, [], writer)))


def _kind(format: str) -> type[Format]:
    if format not in _MODULES:
        raise Unsupported(f"the format {shown(format)}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[format]}"), format.title())


def _check_columns(frame: DataFrame, partition_by: Sequence[str]) -> None:
    seen = set()
    for name in frame.columns:
        if name.lower() in seen:
            raise AnalysisException(
                f"two columns are named {shown(name)}. Rename or drop one before writing."
            )
        seen.add(name.lower())
    fields = [frame._relation.find(name).field for name in partition_by]
    if len({field.name for field in fields}) < len(fields) or len(fields) == len(seen):
        raise AnalysisException(
            f"partitionBy names {shown(list(partition_by))}. Name each once, and leave a column to write."
        )
    if nested := next((f for f in fields if pa.types.is_nested(f.type) or f.type == pa.binary()), None):
        raise AnalysisException(f"column {shown(nested.name)} cannot name a folder. Partition by another.")


def _rows(frame: DataFrame, keys: Sequence[Output], writer: Format) -> DataFrame:
    """The keys as text, then what the writer needs."""
    if not (columns := writer.columns()) and not keys:
        return frame
    from firesteel.sql.column import bound

    if keys:  # One file is open at a time, however many partitions there are.
        frame = frame.orderBy(*map(bound, keys))
    return frame.select(*(bound(key).cast("string") for key in keys), *columns or map(bound, writer.outputs))


def _tables(frame: DataFrame) -> Iterator[pa.Table]:
    stored = [output.stored for output in frame._relation.outputs]
    blocks = frame._relation.blocks(list(dict.fromkeys(field.name for field in stored)))
    names = [str(place) for place in range(len(stored))]
    return parallel_map(lambda block: pa.table([block.arrow(field) for field in stored], names), blocks)


def _placed(
    tables: Iterable[pa.Table], keys: Sequence[str], limit: int
) -> Iterator[tuple[tuple[str, int], pa.Table]]:
    """Runs of rows without their first columns, the keys. Each comes with its folder and file number."""
    place, written = "", 0
    for table in filter(len, tables):
        changes = np.zeros(len(table) - 1, bool)
        for column in table.columns[: len(keys)]:
            codes = column.combine_chunks().dictionary_encode("encode").indices.to_numpy()
            changes |= codes[1:] != codes[:-1]
        for start, stop in pairwise([0, *(np.flatnonzero(changes) + 1), len(table)]):
            here = "/".join(folder_name(key, table[n][start].as_py()) for n, key in enumerate(keys))
            place, written = here, written if here == place else 0
            run = table.slice(start, stop - start).select(range(len(keys), table.num_columns))
            while len(run):
                number, room = (written // limit, limit - written % limit) if limit > 0 else (0, len(run))
                yield (place, number), run.slice(0, room)
                run, written = run.slice(room), written + min(room, len(run))
