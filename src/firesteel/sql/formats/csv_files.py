"""CSV files. DuckDB finds the separator and splits the cells; their types follow Spark's rules."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, repeat

import pyarrow as pa

from firesteel.core.errors import AnalysisException, shown
from firesteel.core.schema import Field, Schema, is_number
from firesteel.sql.formats.csv import columns, hints
from firesteel.sql.formats.csv.cells import Cells, block_rows
from firesteel.sql.formats.csv.layout import Layout
from firesteel.sql.formats.csv.options import CsvOptions
from firesteel.sql.formats.csv.queries import Rejected
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.formats.read_results import relation_of, warn
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import conform, recut
from firesteel.sql.types import simple_name
from firesteel.store.location import Location

_OTHER_TYPES = (pa.string(), pa.bool_(), pa.date32())


def read(paths: Sequence[Location], schema: Schema | None, options: Mapping[str, str]) -> Relation:
    """Reads the files now, so that their faults show here, and each later pass is cheap."""
    chosen = CsvOptions.parse(options, schema)
    files = [file for path in paths if (file := Layout(path, chosen)).names]
    if not files:
        return relation_of([], list(schema or []))
    reading = partial(_without_schema, files) if schema is None else partial(_with_schema, files, schema)
    with suppress(Rejected):
        return reading(in_place=True)
    return reading(in_place=False)


def _with_schema(files: Sequence[Layout], schema: Schema, in_place: bool) -> Relation:
    options = files[0].options
    for field in schema:
        kind = field.type
        if not (kind in _OTHER_TYPES or is_number(kind) or pa.types.is_timestamp(kind)):
            raise AnalysisException(
                f"a CSV file cannot hold {simple_name(kind)}, as {shown(field.name)} is. Read it as string."
            )
    names = [name for name in schema.names if name != options.columnNameOfCorruptRecord]
    if not names:
        raise AnalysisException(f"the schema has no column for the cells of {files[0].path}. Add some.")
    if options.enforceSchema is False:
        _check_headers(files, names, "the schema")
    keeps_text = len(names) < len(schema)
    batches = (
        _fitted(batch, len(names), keeps_text)
        for file in files
        for batch in Cells(file, _width(file, len(names)), keeps_text).batches(in_place)
    )
    return columns.checked(_blocks(batches, files[0]), list(schema), files)


def _without_schema(files: Sequence[Layout], in_place: bool) -> Relation:
    first, names, options = files[0], files[0].names, files[0].options
    if not options.enforceSchema:
        _check_headers(files, names, f"that of {first.path}")
    ends: list[columns.Columns] = []  # the first block and the last

    def blocks() -> Iterator[columns.Columns]:
        cells = (Cells(file, len(names), keeps_text=False) for file in files)
        for block in _blocks(chain.from_iterable(each.batches(in_place) for each in cells), first):
            ends[1:] = [block]
            yield block

    if options.inferSchema:
        relation = columns.inferred(blocks, names, options)
    else:
        relation = relation_of(blocks(), [Field(name, pa.string()) for name in names])
    for hint in hints.about(first, relation.schema, ends):
        warn(hint)
    return relation


def _check_headers(files: Sequence[Layout], names: Sequence[str], source: str) -> None:
    for file in files:
        own, usual = ([name.strip().lower() for name in each] for each in (file.names, names))
        if not file.header or own == usual:
            continue
        fault = f"the header of {file.path} differs from {source}."
        has_moved = len(own) != len(usual) or any(a != b and a in usual for a, b in zip(own, usual))
        if has_moved or file.options.enforceSchema is False:
            raise UnreadableFile(
                f"{fault} Read it apart, or pass enforceSchema=True to take its columns by position."
            )
        warn(f"{fault} Its columns go by position, as in Spark.")


def _width(file: Layout, wanted: int) -> int:
    """How many cells a sound row has. Without a mode, a schema may have fewer columns, or more."""
    width = len(file.names)
    if file.options.mode or width == wanted or any(len(row.cells) == wanted for row in file.top):
        return wanted
    fate = "The last ones are left out" if width > wanted else "The others are null"
    warn(f"{file.path} has {width} columns, but the schema has {wanted}. {fate}, as in Spark.")
    return width


def _fitted(batch: pa.RecordBatch, width: int, keeps_text: bool) -> pa.RecordBatch:
    if keeps_text or batch.num_columns == width:
        return batch
    cells = (batch.columns + [pa.nulls(len(batch), pa.string())] * width)[:width]
    return pa.record_batch(cells, names=[f"c{place}" for place in range(width)])


def _blocks(batches: Iterator[pa.RecordBatch], first: Layout) -> Iterator[columns.Columns]:
    """Small files share a block, since a block has a cost of its own."""
    for table in recut(batches, repeat(block_rows(first, len(first.names)))):
        yield [conform(column, pa.string()) for column in table.columns]
