"""Writing a table's Parquet files. No reader sees them before a snapshot lists them."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, repeat
from typing import Any

import pyarrow as pa
from pyarrow import parquet
from pyiceberg.io import FileIO
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.table.locations import load_location_provider
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.typedef import Record

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.memory import memory_budget
from firesteel.core.threads import thread_count
from firesteel.sql.catalogs.iceberg.writing.metrics import Metrics
from firesteel.sql.catalogs.iceberg.writing.partitions import Values, by_partition

# The options of a write, and the properties of a table that they override.
OPTIONS = {
    "compression-codec": "write.parquet.compression-codec",
    "compression": "write.parquet.compression-codec",
    "compression-level": "write.parquet.compression-level",
    "target-file-size-bytes": "write.target-file-size-bytes",
}
_CODECS = ("zstd", "snappy", "gzip", "lz4", "brotli", "uncompressed", "none")
_FILE_BYTES, _SMALL_BYTES, _GROUP_BYTES = 128 << 20, 16 << 20, 16 << 20  # before compression
_GROUP_ROWS = 1 << 17
_FILES_AT_ONCE = 8
_LONGEST_NAME = 200


class Files:
    """All that one write puts into storage, so that a failed one can take it away."""

    def __init__(self, io: FileIO, metadata: TableMetadata, options: Mapping[str, str]) -> None:
        settings = metadata.properties | {OPTIONS[key]: options[key] for key in OPTIONS if key in options}
        codec = settings.get(OPTIONS["compression-codec"], "zstd").lower()
        if codec not in _CODECS:
            raise IllegalArgumentException(
                f"the compression is {shown(codec)}. Pass one of {', '.join(_CODECS)}."
            )
        self._codec = codec.replace("uncompressed", "none")
        level = _number(settings, OPTIONS["compression-level"])
        self._level = level if codec in ("zstd", "gzip", "brotli") else None
        target = _number(settings, OPTIONS["target-file-size-bytes"]) or _FILE_BYTES
        self._bytes = min(target, _FILE_BYTES, max(memory_budget() // (4 * _FILES_AT_ONCE), 1 << 20))
        self.io, self._schema, self._spec = io, metadata.schema(), metadata.spec()
        self._places = load_location_provider(metadata.location, metadata.properties)
        self._metrics = Metrics(self._schema, metadata.properties)
        self._made: list[str] = []

    def new_metadata(self, name: str) -> Any:
        return self._new(self._places.new_metadata_location(name))

    def _new(self, location: str) -> Any:
        self._made.append(location)
        return self.io.new_output(location)

    def discard(self) -> None:
        for location in self._made:
            with suppress(OSError):  # The error that ended the write matters more.
                self.io.delete(location)

    def write(self, batches: Iterable[pa.RecordBatch], explaining: Callable[[], Any]) -> list[DataFile]:
        """Several files are compressed at once, each inside `explaining`. They keep the order of the rows."""
        stamp, files = uuid.uuid4(), []

        def write(name: str, values: Values, table: pa.Table) -> DataFile:
            with explaining():
                return self._file(name, values, table)

        # Unlike the shared pool, this one finishes its files if the query fails, so they can be deleted.
        with ThreadPoolExecutor(threads := min(thread_count(), _FILES_AT_ONCE), "firesteel") as pool:
            for number, part in enumerate(self._contents(batches)):
                files.append(pool.submit(write, f"{number:05}-{stamp}.parquet", *part))
                if number >= threads:  # Storage may be slower than the query.
                    files[number - threads].result()
            return [file.result() for file in files]

    def _contents(self, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Values, pa.Table]]:
        small = min(self._bytes, _SMALL_BYTES)
        if not self._spec.fields:  # The first files are smaller, so that a modest write has several at work.
            sizes = (min(self._bytes, small << min(number // 2, 8)) for number in count())
            return (((), table) for table in _gathered(batches, sizes))
        parts = by_partition(_gathered(batches, repeat(small)), self._spec, self._schema)
        return ((values, table) for values, rows in parts for table in _gathered(rows, repeat(self._bytes)))

    def _file(self, name: str, values: Values, table: pa.Table) -> DataFile:
        partition = Record(*values)
        with suppress(OverflowError):  # Folders mean nothing to a reader, and Python cannot spell every date.
            folders = self._spec.partition_to_path(partition, self._schema).split("/")
            name = "/".join([*(folder[:_LONGEST_NAME] for folder in folders if folder), name])
        output = self._new(self._places.new_data_location(name))
        with output.create(overwrite=True) as stream:
            with parquet.ParquetWriter(
                stream,
                table.schema,
                compression=self._codec,
                compression_level=self._level,
                store_decimal_as_integer=True,
                store_schema=False,
            ) as writer:
                writer.write_table(
                    table, max(1, min(_GROUP_ROWS, len(table) * _GROUP_BYTES // max(table.nbytes, 1)))
                )
            size = stream.tell()
        file = DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=output.location,
            file_format=FileFormat.PARQUET,
            partition=partition,
            file_size_in_bytes=size,
            **self._metrics.of(writer.writer.metadata, table),
        )
        file.spec_id = self._spec.spec_id
        return file


def _number(settings: Mapping[str, str], key: str) -> int | None:
    if key in settings and not settings[key].removeprefix("-").isdecimal():
        raise IllegalArgumentException(f"{key} is {shown(settings[key])}. Pass a whole number.")
    return int(settings[key]) if key in settings else None


def _gathered(batches: Iterable[pa.RecordBatch], sizes: Iterator[int]) -> Iterator[pa.Table]:
    """Tables of about those sizes, in bytes."""
    held, total, size = [], 0, next(sizes)
    for batch in batches:
        held.append(batch)
        if (total := total + batch.nbytes) >= size:
            yield pa.Table.from_batches(held)
            held, total, size = [], 0, next(sizes)
    if held:
        yield pa.Table.from_batches(held)
