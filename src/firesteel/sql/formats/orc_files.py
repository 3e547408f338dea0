"""ORC files, read a stripe at a time and only in the columns that are needed."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import orc

from firesteel.core.block import Block, block_spans
from firesteel.core.schema import Field, Schema
from firesteel.core.spark_schema import schema_from_arrow
from firesteel.sql.formats.columnar import check_unchanged, checked_outputs, described, opened
from firesteel.sql.formats.files import check_options
from firesteel.sql.plan.relation import Relation
from firesteel.sql.plan.sources import conform, positions
from firesteel.sql.settings import TIME_ZONE, conf
from firesteel.sql.values import TIMESTAMP
from firesteel.store.location import Location

# Spark stores these as plain numbers, and marks them.
_MARKED = {b"timestamp_ntz": pa.timestamp("us"), b"interval day to second": pa.duration("us")}


def read(paths: Sequence[Location], schema: Schema | None, options: Mapping[str, str]) -> Relation:
    check_options(options, "ORC")
    files = described(_File, paths)
    outputs = checked_outputs(files, schema)
    fields = {output.slot: output.field for output in outputs}

    def source(slots: Sequence[str]) -> Iterator[Block]:
        key = 0
        for file in files:
            for columns, rows in file.pieces({slot: fields[slot] for slot in slots}):
                yield Block(columns, positions(key, key + rows))
                key += rows

    return Relation(source, outputs)


class _File:
    def __init__(self, path: Location) -> None:
        self.path = path
        with opened(path, "ORC") as stream:
            self.schema = schema_from_arrow(pa.schema(map(_as_in_spark, orc.ORCFile(stream).schema)))

    def pieces(self, fields: Mapping[str, Field]) -> Iterator[tuple[dict[str, pa.Array], int]]:
        names = {slot: self.schema[f.name].name for slot, f in fields.items() if f.name in self.schema}
        wanted = list(dict.fromkeys(names.values())) or self.schema.names[:1]  # No columns give no rows.
        check_unchanged(self.path)
        with opened(self.path, "ORC") as stream:
            file = orc.ORCFile(stream)
            for number in range(file.nstripes):
                # ORC takes a dot in a name for a path into a struct.
                stripe = file.read_stripe(number, None if any("." in name for name in wanted) else wanted)
                for start, stop in block_spans(len(stripe), len(stripe) * len(self.schema)):
                    part, rows = stripe.slice(start, stop - start), stop - start
                    columns = {
                        slot: _values(part[names[slot]], f.type) if slot in names else pa.nulls(rows, f.type)
                        for slot, f in fields.items()
                    }
                    yield columns, rows


def _as_in_spark(field: pa.Field) -> pa.Field:
    if pa.types.is_timestamp(field.type):
        return field.with_type(TIMESTAMP)
    return field.with_type(
        _MARKED.get((field.metadata or {}).get(b"spark.sql.catalyst.type", b""), field.type)
    )


def _values(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """ORC's plain timestamp is a time on the wall."""
    if pa.types.is_timestamp(array.type) and not array.type.tz:
        array = pc.assume_timezone(array, conf.get(TIME_ZONE), ambiguous="latest", nonexistent="latest")
    return conform(array, kind)
