"""`df.write`."""

import os
from collections.abc import Sequence
from typing import Any, NoReturn, Self

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.sql.catalogs.definitions import Definition, Partitioning
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.dataframe.arguments import flat
from firesteel.sql.readwriter import writer_tables
from firesteel.sql.readwriter.options import Options
from firesteel.sql.refusals import UnsupportedMember

_MODES = ("error", "errorifexists", "default", "overwrite", "append", "ignore")
Path = str | os.PathLike[str]
Names = str | Sequence[str] | None


class DataFrameWriter(Options):
    def __init__(self, df: DataFrame) -> None:
        super().__init__()
        self._frame, self._mode = df, "error"
        self._partition_by: list[str] = []

    def mode(self, saveMode: str | None) -> Self:
        if saveMode is not None:
            if saveMode.lower() not in _MODES:
                raise IllegalArgumentException(
                    f"the mode is {shown(saveMode)}. Pass 'error', 'overwrite', 'append' or 'ignore'."
                )
            self._mode = saveMode.lower()
        return self

    def partitionBy(self, *cols: str | Sequence[str]) -> Self:
        self._partition_by = flat(cols)
        return self

    def save(
        self,
        path: Path | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names = None,
        **options: Any,
    ) -> None:
        named, settings = self._settled(format, mode, partitionBy, options)
        if not (path := path or named):
            raise IllegalArgumentException("there is nowhere to write. Pass the path of a folder.")
        if self._format == "iceberg":
            writer_tables.save(self._frame._to_run(), str(path), self._definition(None), self._mode, settings)
        else:
            from firesteel.sql.formats.writing import save

            save(self._frame, path, self._format, self._mode, self._partition_by, settings)

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names = None,
        **options: Any,
    ) -> None:
        path, settings = self._settled(format, mode, partitionBy, options)
        writer_tables.save_as_table(self._frame._to_run(), name, self._definition(path), self._mode, settings)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Columns match by position, as in Spark."""
        if self._partition_by:
            raise AnalysisException("insertInto uses the table's own partitions. Leave partitionBy out.")
        self.mode(None if overwrite is None else "overwrite" if overwrite else "append")
        writer_tables.insert_into(self._frame._to_run(), tableName, self._mode, self._options)

    def _settled(
        self, format: str | None, mode: str | None, partition_by: Names, options: dict[str, Any]
    ) -> tuple[str | None, dict[str, str]]:
        """The option `path`, and the others."""
        self.format(format or self._format).mode(mode).options(**options)
        if partition_by is not None:
            self.partitionBy(partition_by)
        settings = dict(self._options)
        return settings.pop("path", None), settings

    def _definition(self, location: str | None) -> Definition:
        return Definition(self._format, list(map(Partitioning, self._partition_by)), location=location)

    def csv(self, path: Path, mode: str | None = None, *values: Any, **options: Any) -> None:
        self._in_order("compression sep quote escape header nullValue", values)
        self.save(path, "csv", mode, **options)

    def json(self, path: Path, mode: str | None = None, *values: Any, **options: Any) -> None:
        self._in_order("compression dateFormat timestampFormat", values).save(path, "json", mode, **options)

    def parquet(
        self, path: Path, mode: str | None = None, partitionBy: Names = None, compression: str | None = None
    ) -> None:
        self.save(path, "parquet", mode, partitionBy, compression=compression)

    def orc(
        self, path: Path, mode: str | None = None, partitionBy: Names = None, compression: str | None = None
    ) -> None:
        self.save(path, "orc", mode, partitionBy, compression=compression)

    def text(self, path: Path, compression: str | None = None, lineSep: str | None = None) -> None:
        self.save(path, "text", compression=compression, lineSep=lineSep)

    def __getattr__(self, name: str) -> NoReturn:
        raise UnsupportedMember(f"write.{name}")
