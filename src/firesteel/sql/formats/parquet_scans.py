"""Parquet files as DuckDB reads them, which lets a query skip row groups and keep text coded."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import pyarrow.parquet as pq

from firesteel.core.schema import Field
from firesteel.sql.formats.duck_files import duck_path
from firesteel.sql.plan import duck
from firesteel.sql.plan.fusion.scans import Scan, Share
from firesteel.sql.plan.fusion.steps import listed
from firesteel.store.location import Location

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

OWN_COLUMNS = {"file_index", "file_row_number"}  # DuckDB's, unless a file has one of the name


class Stored(NamedTuple):
    path: Location
    footer: pq.FileMetaData


class ParquetScan(Scan):
    """`columns` pairs each field with its name in the files, or with None for the row's number.

    `starts` has the number of each file's first row, if the files do not simply follow one another.
    """

    def __init__(
        self,
        files: Sequence[Stored],
        columns: Sequence[tuple[str | None, Field]],
        starts: Sequence[int] | None = None,
    ) -> None:
        self._files, self._columns = files, columns
        self._starts = list(starts or [0, *accumulate(file.footer.num_rows for file in files)])

    def count(self) -> int:
        return sum(file.footer.num_rows for file in self._files)

    def sql(self, connection: "DuckDBPyConnection", name: str, share: Share) -> str:
        first, stop, where = self._part(share)
        paths = ", ".join(duck.quoted(duck_path(connection, file.path)) for file in self._files[first:stop])
        place = "file_row_number"
        if any(self._starts[first:stop]):
            place += f" + {self._starts[first:stop]}[file_index::BIGINT + 1]"

        def column(name: str | None, field: Field) -> tuple[str, Field]:
            sql = place if name is None else '"' + name.replace('"', '""') + '"'
            return f"CAST({sql} AS {duck.type_sql(field.type) or 'UBIGINT'})", field

        # A file's statistics leave NaN out, though it is above every number.
        rows = f"read_parquet([{paths}], hive_partitioning = false, can_have_nan = true)"
        return f"SELECT {listed(column(*each) for each in self._columns)} FROM {rows}{where}"

    def _part(self, share: Share) -> tuple[int, int, str]:
        """A run of files and a WHERE clause. A share is whole files, or else whole row groups of one."""
        if len(self._files) > 1 or share.of == 1:
            first, stop = share.span(len(self._files))
            return (first, stop, "") if first < stop else (0, 1, " WHERE false")
        footer = self._files[0].footer
        edges = [0, *accumulate(footer.row_group(n).num_rows for n in range(footer.num_row_groups))]
        low, high = (edges[n] for n in share.span(footer.num_row_groups))
        return 0, 1, f" WHERE file_row_number >= {low} AND file_row_number < {high}"
