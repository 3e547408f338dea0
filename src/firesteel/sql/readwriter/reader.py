"""`spark.read`."""

from pathlib import Path
from typing import Any, NoReturn, Self

from firesteel.core.errors import AnalysisException, IllegalArgumentException
from firesteel.core.schema import Schema
from firesteel.core.scratch import scratch_folder
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.formats.finding import Paths
from firesteel.sql.formats.loading import load
from firesteel.sql.plan.views import views
from firesteel.sql.readwriter.options import Options
from firesteel.sql.refusals import UnsupportedMember
from firesteel.sql.types import StructType, to_schema

GivenSchema = StructType | str | None
_CSV_ORDER = """sep encoding quote escape comment header inferSchema ignoreLeadingWhiteSpace
    ignoreTrailingWhiteSpace nullValue nanValue positiveInf negativeInf dateFormat timestampFormat"""


class DataFrameReader(Options):
    _schema: Schema | None = None

    def schema(self, schema: StructType | str) -> Self:
        self._schema = to_schema(schema)
        return self

    def load(
        self, path: Paths | None = None, format: str | None = None, schema: GivenSchema = None, **options: Any
    ) -> DataFrame:
        self.format(format or self._format).options(**options)
        if schema is not None:
            self.schema(schema)
        if hasattr(path, "toLocalIterator"):
            return self._of_lines(path)
        settings = dict(self._options)
        named = settings.pop("path", None)
        if not (path := path or named):
            raise IllegalArgumentException("there is nothing to read. Pass the path of a file or folder.")
        if self._format == "iceberg":
            return self._of_iceberg(path, settings)
        return DataFrame(load(path, self._format, self._schema, settings))

    def _of_iceberg(self, name: Any, options: dict[str, str]) -> DataFrame:
        from firesteel.sql.catalogs.lookup import name_or_path

        self._check_no_schema()
        name, *others = name if isinstance(name, list | tuple) else [name]
        if others:
            raise IllegalArgumentException("an Iceberg read takes one table. Read each, then unionByName.")
        return DataFrame(name_or_path(str(name)).read(options))

    def _check_no_schema(self) -> None:
        if self._schema is not None:
            raise AnalysisException("a table has its own schema. Read it without one, then select or cast.")

    def _of_lines(self, rdd: Any) -> DataFrame:
        """An RDD of lines is read as a file would be, and kept."""
        with scratch_folder() as folder:
            with (path := Path(folder, "rdd")).open("w", encoding="utf-8", newline="") as file:
                gap = (
                    " " if self._format == "json" else "\n"
                )  # An item is one record, however it is laid out.
                file.writelines(str(item).replace("\n", gap) + "\n" for item in rdd.toLocalIterator())
            return self.option("encoding", "UTF-8").load(path).localCheckpoint()

    def csv(self, path: Paths, schema: GivenSchema = None, *values: Any, **options: Any) -> DataFrame:
        self._in_order(_CSV_ORDER, values)
        return self.load(path, "csv", schema, **options)

    def json(self, path: Paths, schema: GivenSchema = None, *values: Any, **options: Any) -> DataFrame:
        return self._in_order("primitivesAsString", values).load(path, "json", schema, **options)

    def parquet(self, *paths: str, **options: Any) -> DataFrame:
        return self.load(paths or options.pop("path", None), "parquet", **options)

    def orc(self, path: Paths, *values: Any, **options: Any) -> DataFrame:
        return self._in_order("mergeSchema", values).load(path, "orc", **options)

    def text(self, paths: Paths, *values: Any, **options: Any) -> DataFrame:
        return self._in_order("wholetext lineSep", values).load(paths, "text", **options)

    def table(self, tableName: str) -> DataFrame:
        from firesteel.sql.session import SparkSession

        self._check_no_schema()
        return SparkSession.builder.getOrCreate()._own(views).find(tableName, self._options)

    def __getattr__(self, name: str) -> NoReturn:
        raise UnsupportedMember(f"read.{name}")
