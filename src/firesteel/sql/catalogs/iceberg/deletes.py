"""Which rows of a data file are deleted: by position, by a deletion vector or by equality."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.table import Table
from pyiceberg.types import LongType, NestedField, StringType

from firesteel.core.arrays import Array
from firesteel.sql.catalogs.iceberg.data_files import TableFile
from firesteel.sql.catalogs.iceberg.manifests import Entry
from firesteel.sql.catalogs.iceberg.types import arrow_type
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.plan import duck
from firesteel.sql.plan.sources import exactly
from firesteel.sql.refusals import Unsupported

_PATH, _POSITION = (
    NestedField(2147483546, "file_path", StringType()),
    NestedField(2147483545, "pos", LongType()),
)
_REFERENCED_FILE, _OFFSET, _SIZE = 17, 18, 19  # places in a manifest's record, which PyIceberg does not name
_VECTOR_MAGIC = bytes.fromhex("d1d33964")


def _partition(file: DataFile) -> Hashable:
    """As text, since NaN does not equal itself."""
    return file.spec_id, repr([file.partition[place] for place in range(len(file.partition))])


class Deletes:
    def __init__(
        self, entries: Iterable[Entry], table: Table, opened: Callable[[DataFile], TableFile]
    ) -> None:
        self._table, self._opened = table, opened
        self._by_scope: dict[Hashable, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._by_scope[self._scope(entry.file)].append(entry)
        self._positions, self._keys = lru_cache(16)(self._read_positions), lru_cache(16)(self._read_keys)

    def _scope(self, file: DataFile) -> Hashable:
        """One data file, one partition, or None for the whole table."""
        if file.content == DataFileContent.EQUALITY_DELETES:
            fields = self._table.specs()[file.spec_id].fields
            return _partition(file) if any(str(field.transform) != "void" for field in fields) else None
        low, high = ((bounds or {}).get(_PATH.field_id) for bounds in (file.lower_bounds, file.upper_bounds))
        return file[_REFERENCED_FILE] or (low.decode() if low and low == high else _partition(file))

    def of(self, data: Entry) -> list[DataFile]:
        """An equality delete spares the rows of its own commit."""
        scopes = (data.file.file_path, _partition(data.file), None) if self._by_scope else ()
        return [
            entry.file
            for scope in scopes
            for entry in self._by_scope.get(scope, ())
            if entry.sequence >= data.sequence + (entry.file.content == DataFileContent.EQUALITY_DELETES)
        ]

    def kept(self, data: TableFile, deletes: Sequence[DataFile]) -> Array:
        """A flag for each row of the file."""
        keep, by_columns = np.ones(data.file.record_count, bool), defaultdict(list)
        for file in deletes:
            if file.content == DataFileContent.EQUALITY_DELETES:
                by_columns[tuple(file.equality_ids or ())].append(file)
                continue
            is_vector = file.file_format == FileFormat.PUFFIN
            for places in (
                [self._vector(file)] if is_vector else self._positions(file).get(data.file.file_path, ())
            ):
                keep[places[(places >= 0) & (places < len(keep))]] = False
        for numbers, files in by_columns.items():
            fields = tuple(map(self._column, numbers))
            keys = pa.concat_tables(self._keys(file, fields) for file in files)
            for start, _, columns in data.pieces(fields):
                keep[start + _found_among(_keyed(columns, fields), keys)] = False
        return keep

    def _read_positions(self, file: DataFile) -> dict[str, list[Array]]:
        found = defaultdict(list)
        for _, _, (paths, places) in self._opened(file).pieces([_PATH, _POSITION]):
            coded = pc.dictionary_encode(paths)
            codes, places = coded.indices.to_numpy(), places.to_numpy()
            edges = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
            for start, stop in pairwise(edges):
                found[coded.dictionary[codes[start]].as_py()].append(places[start:stop])
        return found

    def _vector(self, file: DataFile) -> Array:
        from pyroaring import BitMap64

        location = self._table.io.location(file.file_path)  # type: ignore[attr-defined]
        with location.reaching(), location.open() as stream:
            blob = stream.read_at(file[_SIZE], file[_OFFSET])
        if blob[4:8] != _VECTOR_MAGIC or zlib.crc32(blob[4:-4]) != int.from_bytes(blob[-4:]):
            raise UnreadableFile(f"a deletion vector in {location} is damaged. Restore the file.")
        return np.asarray(BitMap64.deserialize(blob[8:-4]).to_array(), np.int64)

    def _column(self, number: int) -> NestedField:
        """It may have been dropped since."""
        for schema in reversed(self._table.metadata.schemas):
            for field in schema.fields:
                if field.field_id == number and field.field_type.is_primitive:
                    return field
        raise Unsupported(f"equality deletes by a nested field, as in {'.'.join(self._table.name())}")

    def _read_keys(self, file: DataFile, fields: tuple[NestedField, ...]) -> pa.Table:
        empty = [pa.nulls(0, arrow_type(field.field_type)) for field in fields]
        pieces = [empty, *(columns for _, _, columns in self._opened(file).pieces(fields))]
        return pa.concat_tables(_keyed(columns, fields) for columns in pieces)


def _keyed(columns: Sequence[pa.Array], fields: Sequence[NestedField]) -> pa.Table:
    return pa.table({f"k{f.field_id}": exactly(c, arrow_type(f.field_type)) for c, f in zip(columns, fields)})


def _found_among(rows: pa.Table, keys: pa.Table) -> Array:
    """Null equals null here."""
    same = " AND ".join(f"rows.{name} IS NOT DISTINCT FROM keys.{name}" for name in keys.column_names)
    with duck.connection(1, "equality deletes") as connection:
        connection.register("rows", rows.append_column("place", pa.array(np.arange(len(rows)))))
        found = connection.register("keys", keys).sql(f"SELECT place FROM rows SEMI JOIN keys ON {same}")
        return found.to_arrow_table()[0].to_numpy()
