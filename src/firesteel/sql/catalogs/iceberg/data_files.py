"""One file of a table, in Parquet or ORC, read in pieces and by field id."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.manifest import DataFile, FileFormat
from pyiceberg.table.name_mapping import parse_mapping_from_json
from pyiceberg.types import NestedField

from firesteel.core.block import MAX_ROWS, block_spans
from firesteel.core.errors import FiresteelError, shown
from firesteel.core.remembered import remembered
from firesteel.core.threads import thread_count
from firesteel.sql.catalogs.iceberg.manifests import if_expired
from firesteel.sql.catalogs.iceberg.pruning import Pruner
from firesteel.sql.catalogs.iceberg.types import Stored, arrow_type, projected, repeated
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.plan.sources import recut
from firesteel.sql.refusals import Unsupported
from firesteel.store.location import Location

Piece = tuple[int, int, pa.Table]  # the rows from a start to a stop
_NANOSECOND_RANGE = 2**63 // 1000


class TableFile(ABC):
    """`constants` holds the partition's values by field id. `mapping` is the table's name mapping."""

    def __init__(
        self, file: DataFile, location: Location, constants: dict[int, Any], mapping: str | None
    ) -> None:
        self.file, self.location, self._constants, self._mapping = file, location, constants, mapping

    @property
    @abstractmethod
    def layout(self) -> Stored: ...

    @abstractmethod
    def _pieces(self, names: list[str], pruner: Pruner | None) -> Iterator[Piece]:
        """The cuts do not depend on the names."""

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            with self.location.reaching():
                yield
        except (OSError, pa.ArrowException) as error:
            if isinstance(error, UnreadableFile):
                raise
            reason = str(error).splitlines()[0][:400].rstrip(".")
            reason = reason if isinstance(error, FiresteelError) else f"cannot read {self.location}: {reason}"
            raise UnreadableFile(f"{reason}. {if_expired(self.location)}".strip()) from None

    def _checked(self, layout: Stored, rows: int) -> Stored:
        if rows != self.file.record_count:
            raise UnreadableFile(
                f"{self.location} has {rows} rows, but the table lists {self.file.record_count}. "
                "It was changed behind the table's back. Restore it."
            )
        if not layout.parts and not self._mapping:
            raise UnreadableFile(
                f"the columns of {self.location} have no field ids. "
                "Set the table's property schema.name-mapping.default, as add_files does."
            )
        return layout

    def pieces(
        self, fields: Sequence[NestedField], pruner: Pruner | None = None
    ) -> Iterator[tuple[int, int, list[pa.Array]]]:
        with self.reading():
            stored = [self.layout.parts.get(field.field_id) for field in fields]
            for start, stop, table in self._pieces(list(dict.fromkeys(s.name for s in stored if s)), pruner):
                columns = [
                    projected(_whole(table[source.name]), source, field.field_type)
                    if source
                    else repeated(
                        self._constants.get(field.field_id, field.initial_default),
                        field.field_type,
                        stop - start,
                    )
                    for field, source in zip(fields, stored)
                ]
                yield start, stop, columns


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _layout(schema: pa.Schema, mapping: str | None) -> Stored:
    return Stored(pa.field("", pa.struct(schema)), parse_mapping_from_json(mapping).root if mapping else ())


class _Described:
    """A Parquet schema as a key. Its text has the field ids, after a line with its address."""

    def __init__(self, file: pq.ParquetFile) -> None:
        self.file = file
        self._key = repr(file.schema).partition("\n")[2], (file.metadata.metadata or {}).get(b"ARROW:schema")

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Described) and self._key == other._key


@lru_cache(64)
def _shared_layout(described: _Described, mapping: str | None) -> tuple[Stored, dict[str, int]]:
    """With the place of each plain column among the leaves. Most files of a table have the same."""
    leaves = {c.name: place for place, c in enumerate(described.file.schema) if c.path == c.name}
    return _layout(described.file.schema_arrow, mapping), leaves


class ParquetFile(TableFile):
    @remembered
    def _opened(self) -> tuple[pq.FileMetaData, Stored, dict[str, int]]:
        with self.reading(), self.location.open() as stream:
            file = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
            layout, leaves = _shared_layout(_Described(file), self._mapping)
            return file.metadata, self._checked(layout, file.metadata.num_rows), leaves

    @property
    def footer(self) -> pq.FileMetaData:
        return self._opened[0]

    @property
    def layout(self) -> Stored:
        return self._opened[1]

    def _chunk(self, group: int, name: str) -> Any:
        return self.footer.row_group(group).column(self._opened[2][name])

    def _kept_groups(self, pruner: Pruner | None) -> list[bool]:
        count = self.footer.num_row_groups
        if not pruner or count == 1:
            return [True] * count
        # Iceberg reads a decimal's bounds in another way, and those of other units would need converting.
        names = {
            number: stored.name
            for number, field in pruner.columns.items()
            if (stored := self.layout.parts.get(number))
            and stored.name in self._opened[2]
            and stored.type
            in (kind := arrow_type(field.field_type), *[pa.large_string()] * (kind == pa.string()))
            and not pa.types.is_decimal(kind)
        }

        def keeps(group: int) -> bool:
            known = {n: stats for n, name in names.items() if (stats := self._chunk(group, name).statistics)}
            return pruner.keeps_group(self.file, self.footer.row_group(group).num_rows, known)

        return list(map(keeps, range(count)))

    def _is_coded(self, name: str) -> bool:
        """Text of under two bytes a row is a few categories, which are far cheaper as a dictionary."""
        if name not in self._opened[2] or self.layout.type.field(name).type not in (
            pa.string(),
            pa.large_string(),
        ):
            return False
        chunks = (self._chunk(group, name) for group in range(self.footer.num_row_groups))
        return all(chunk.total_uncompressed_size <= 2 * chunk.num_values + 4096 for chunk in chunks)

    def _pieces(self, names: list[str], pruner: Pruner | None) -> Iterator[Piece]:
        footer, kept = self.footer, self._kept_groups(pruner)
        edges = [0, *accumulate(footer.row_group(n).num_rows for n in range(len(kept)))]
        for is_kept, run in groupby(range(len(kept)), kept.__getitem__):
            groups = list(run)
            first, rows = edges[groups[0]], edges[groups[-1] + 1] - edges[groups[0]]
            if is_kept and rows:
                spans = block_spans(rows, self._cells * rows // footer.num_rows)
                tables = self._tables(names, groups, [stop - start for start, stop in spans])
                for (start, stop), table in zip(spans, tables, strict=True):
                    yield first + start, first + stop, table

    @remembered
    def _cells(self) -> int:
        footer, plain = self.footer, set(self._opened[2].values())
        nested = [place for place in range(footer.num_columns) if place not in plain]
        groups = map(footer.row_group, range(footer.num_row_groups))
        return len(plain) * footer.num_rows + sum(g.column(n).num_values for g in groups for n in nested)

    def _tables(self, names: list[str], groups: list[int], sizes: list[int]) -> Iterator[pa.Table]:
        if not names:
            yield from (pa.table({}) for _ in sizes)
            return
        coded = list(filter(self._is_coded, names))
        with self.location.open() as stream:
            file = pq.ParquetFile(
                stream, metadata=self.footer, read_dictionary=coded, coerce_int96_timestamp_unit="us"
            )
            is_shared = thread_count() > 1 and self.file.record_count > MAX_ROWS
            yield from recut(file.iter_batches(max(sizes), groups, names, is_shared), sizes)


class OrcFile(TableFile):
    @contextmanager
    def _open(self) -> Iterator[Any]:
        from pyarrow import orc

        with self.reading(), self.location.open() as stream:
            yield orc.ORCFile(stream)

    @remembered
    def layout(self) -> Stored:
        with self._open() as file:
            return self._checked(_layout(file.schema, self._mapping), file.nrows)

    def _check_times(self, number: int, stored: Stored) -> None:
        """Arrow reads ORC's timestamps as nanoseconds, and wraps those that do not fit."""
        for bounds in (
            (self.file.lower_bounds, self.file.upper_bounds) if pa.types.is_timestamp(stored.type) else ()
        ):
            if (
                abs(int.from_bytes((bounds or {}).get(number, b""), "little", signed=True))
                > _NANOSECOND_RANGE
            ):
                raise Unsupported(
                    f"times before 1678 or after 2261 in ORC, as in {shown(stored.name)} of {self.location}"
                )
        for inner, part in stored.parts.items():
            self._check_times(inner, part)

    def _pieces(self, names: list[str], pruner: Pruner | None) -> Iterator[Piece]:
        for number, stored in self.layout.parts.items():
            if stored.name in names:
                self._check_times(number, stored)
        first, names = 0, names or self.layout.type.names[:1]  # With no column, a stripe has no rows.
        with self._open() as file:
            for number in range(file.nstripes):
                # ORC takes a dot in a name for a path into a struct.
                stripe = file.read_stripe(number, None if any("." in name for name in names) else names)
                for start, stop in block_spans(len(stripe), len(stripe) * len(file.schema)):
                    yield (
                        first + start,
                        first + stop,
                        pa.Table.from_batches([stripe.slice(start, stop - start)]),
                    )
                first += len(stripe)


def table_file(
    file: DataFile, location: Location, constants: dict[int, Any], mapping: str | None
) -> TableFile:
    kinds = {FileFormat.PARQUET: ParquetFile, FileFormat.ORC: OrcFile}
    if file.file_format not in kinds or file.key_metadata:
        kind = "encrypted" if file.key_metadata else file.file_format.name.title()
        raise Unsupported(f"{kind} files in an Iceberg table, such as {location}")
    return kinds[file.file_format](file, location, constants, mapping)
