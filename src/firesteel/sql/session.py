"""The embedded session: where frames, views and settings come from."""

import builtins
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.schema import Schema
from firesteel.core.spark_schema import schema_from_arrow
from firesteel.sql import creation, settings
from firesteel.sql.catalog import Catalog
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.plan import sources
from firesteel.sql.plan.views import views
from firesteel.sql.rdd import RDD
from firesteel.sql.rdd.context import SparkContext, configure
from firesteel.sql.readwriter import DataFrameReader
from firesteel.sql.refusals import Unsupported, UnsupportedMember
from firesteel.sql.settings import SparkConf
from firesteel.sql.types import DataType

if TYPE_CHECKING:
    from firesteel.sql.udf import UDFRegistration


def from_table(table: pa.Table, schema: Schema | None = None) -> DataFrame:
    """A frame over the table's own memory. `schema` describes its columns, in order."""
    return DataFrame(sources.from_arrow(table, schema_from_arrow(table.schema) if schema is None else schema))


class Builder:
    def __init__(self) -> None:
        self._options = SparkConf(loadDefaults=False)

    def config(
        self,
        key: str | None = None,
        value: Any = None,
        conf: SparkConf | None = None,
        *,
        map: Mapping[str, Any] | None = None,
    ) -> Self:
        pairs = conf.getAll() if conf is not None else map.items() if map is not None else [(key, value)]
        self._options.setAll((k, str(v).lower() if isinstance(v, bool) else v) for k, v in pairs if k)
        return self

    def appName(self, name: str) -> Self:
        return self.config("spark.app.name", name)

    def master(self, master: str) -> Self:
        return self.config("spark.master", master)

    def remote(self, url: str) -> Self:
        return self.config("spark.remote", url)

    def enableHiveSupport(self) -> Self:
        """It has an effect only where `hive.metastore.uris` is set."""
        return self.config("spark.sql.catalogImplementation", "hive")

    def getOrCreate(self) -> "SparkSession":
        with SparkContext._lock:
            configure(self._options)
            return SparkSession._active or SparkSession(SparkContext.getOrCreate(self._options))


class _NewBuilder:
    def __get__(self, instance: object, owner: type) -> Builder:
        return Builder()


class SparkSession:
    """A process has one set of views, functions and settings, whichever session object is asked."""

    Builder = Builder
    builder = _NewBuilder()
    version = SparkContext.version

    _active: ClassVar["SparkSession | None"] = None
    _users: ClassVar[set[object] | None] = None  # the families that have used that set since a `newSession`
    _family: object = None

    def __init__(self, sparkContext: SparkContext | None = None) -> None:
        SparkSession._active = SparkSession._active or self

    @classmethod
    def getActiveSession(cls) -> "SparkSession | None":
        return cls._active

    @classmethod
    def active(cls) -> "SparkSession":
        return cls.builder.getOrCreate()

    def newSession(self) -> Self:
        """Spark keeps the two apart. Here only one of them may go on to use views, functions or settings."""
        session = type(self)()
        session._family, SparkSession._users = object(), SparkSession._users or set()
        return session

    def _own(self, state: Any) -> Any:
        if SparkSession._users is not None:
            if SparkSession._users - {self._family}:
                raise Unsupported("separate views, functions or settings in two sessions of newSession")
            SparkSession._users.add(self._family)
        return state

    @property
    def sparkContext(self) -> SparkContext:
        return SparkContext.getOrCreate()

    _sc = sparkContext

    @property
    def _jvm(self) -> Any:
        return self.sparkContext._jvm

    @property
    def _jsc(self) -> Any:
        return self.sparkContext._jsc

    @property
    def conf(self) -> settings.RuntimeConfig:
        return self._own(settings.conf)

    @property
    def catalog(self) -> Catalog:
        return self._own(Catalog())

    @property
    def udf(self) -> "UDFRegistration":
        from firesteel.sql.udf import UDFRegistration

        return self._own(UDFRegistration())

    @property
    def read(self) -> DataFrameReader:
        return DataFrameReader()

    def createDataFrame(
        self,
        data: Any,
        schema: DataType | str | Sequence[str] | None = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> DataFrame:
        """From rows, or from a pandas, Polars or Arrow table. Every row is always looked at and checked."""
        if isinstance(data, DataFrame):
            raise IllegalArgumentException("the data is a DataFrame already.")
        return from_table(*creation.table_of(data.collect() if isinstance(data, RDD) else data, schema))

    def range(
        self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None
    ) -> DataFrame:
        first, stop = (0, start) if end is None else (start, end)
        return DataFrame(sources.from_range(builtins.range(int(first), int(stop), int(step))))

    def sql(self, sqlQuery: str, args: Any = None, **kwargs: Any) -> DataFrame:
        from firesteel.sql.plan.statements.commands import execute

        return self._own(execute)(sqlQuery, args, kwargs)

    def table(self, tableName: str) -> DataFrame:
        return self._own(views).find(tableName)

    def stop(self) -> None:
        self.sparkContext.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __getattr__(self, name: str) -> NoReturn:
        raise UnsupportedMember(f"SparkSession.{name}")


def forget() -> None:
    """What ends with the context."""
    SparkSession._active = SparkSession._users = None
    views.clear()
    if functions := sys.modules.get("firesteel.sql.expressions.function_table"):  # It is slow to load.
        functions.REGISTERED.clear()
    for key, _ in settings.conf.getAll():
        settings.conf.unset(key)
