"""Writing Parquet and ORC."""

import io
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.spark_schema import with_spark_schema
from firesteel.sql.formats.writing.format import Format
from firesteel.sql.settings import TIME_ZONE, conf
from firesteel.store.location import Location


class Parquet(Format):
    extension = "parquet"
    codecs = {"snappy": ".snappy", "none": "", "gzip": ".gz", "zstd": ".zstd", "lz4": ".lz4", "brotli": ".br"}

    def write(self, path: Location, tables: Iterable[pa.Table]) -> None:
        from pyarrow import parquet

        empty = pa.schema((field.name, field.type) for field in self.schema).empty_table()
        schema = with_spark_schema(empty, self.schema).schema
        with path.create() as sink, parquet.ParquetWriter(sink, schema, compression=self.codec) as file:
            for table in tables:
                file.write_table(pa.table(table.columns, schema=schema))


class Orc(Format):
    extension = "orc"
    codecs = {"snappy": ".snappy", "none": "", "zlib": ".zlib", "zstd": ".zstd", "lz4": ".lz4"}

    def write(self, path: Location, tables: Iterable[pa.Table]) -> None:
        from pyarrow import orc

        codec = "uncompressed" if self.codec == "none" else self.codec
        held = io.BytesIO()  # ORC's writer aborts the process if its own stream fails, as on a full disk.
        with path.create() as sink:
            with orc.ORCWriter(held, compression=codec) as file:
                file.write(self._stored([pa.nulls(0, field.type) for field in self.schema]))
                for table in tables:
                    file.write(self._stored(table.columns))
                    sink.write(held.getvalue())
                    held.truncate(held.seek(0))
            sink.write(held.getvalue())

    def _stored(self, columns: Iterable[pa.ChunkedArray]) -> pa.Table:
        return pa.table({name: _for_orc(name, column) for name, column in zip(self.schema.names, columns)})


def _for_orc(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Spark keeps a timestamp in ORC as a time on the wall, and Arrow reads one in nanoseconds."""
    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz:
        try:
            return pc.local_timestamp(column.cast(pa.timestamp("ns", conf.get(TIME_ZONE))))
        except pa.ArrowInvalid:
            raise IllegalArgumentException(
                f"column {shown(name)} holds a time outside the years 1678 to 2261. Write Parquet, not ORC."
            ) from None
    if pa.types.is_null(kind) or any(word in str(kind) for word in ("timestamp[", "duration[")):
        raise IllegalArgumentException(f"column {shown(name)} has a type that ORC lacks here. Write Parquet.")
    return column
