"""Parquet and ORC files whose columns are not quite the table's, as after an ALTER TABLE."""

import re
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
from pyarrow import types

from firesteel.core.errors import shown
from firesteel.core.schema import Schema
from firesteel.sql.catalogs.hive.columns import as_declared, spelled
from firesteel.sql.formats import orc_files, parquet_files
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import outputs_of
from firesteel.sql.plan.unions import Concatenation, Part
from firesteel.store.location import Location


def read(files: Sequence[Location], format: str, schema: Schema, table: str) -> Relation:
    if format == "parquet":
        with suppress(UnreadableFile):  # One scan serves files that have the table's very types.
            return parquet_files.read(files, schema, {})
    parts = [Part(_rows(file, format, schema, table), number) for number, file in enumerate(files)]
    return Relation(Concatenation(parts, outputs := outputs_of(schema)), outputs)


def _rows(file: Location, format: str, schema: Schema, table: str) -> Relation:
    rows = (orc_files if format == "orc" else parquet_files).read([file], None, {})
    if format == "orc" and all(re.fullmatch(r"_col\d+", name) for name in rows.schema.names):
        stored = [*rows.outputs, *[None] * len(schema)]  # Hive 1 left the names out.
    else:
        stored = [rows.find(field.name) if rows.shows(field.name) else None for field in schema]
    for output, field in zip(stored, schema):
        if output and not _fits(output.field.type, field.type):
            raise UnreadableFile(
                f"column {shown(field.name)} of {table} is {spelled(field.type)}, but {file} stores it as "
                f"{spelled(output.field.type)}. Rewrite that file, or read it by its path."
            )
    return as_declared(rows, stored, schema)


def _fits(stored: pa.DataType, kind: pa.DataType) -> bool:
    """Whether a cast keeps every value."""
    if spelled(stored) == spelled(kind) or (stored, kind) == (pa.binary(), pa.string()):
        return True
    if all(map(types.is_integer, (stored, kind))) or all(map(types.is_floating, (stored, kind))):
        return stored.bit_width < kind.bit_width
    if types.is_decimal(stored) and types.is_decimal(kind):
        return stored.scale <= kind.scale and stored.precision - stored.scale <= kind.precision - kind.scale
    return False
