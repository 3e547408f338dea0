"""The entry points that came before SparkSession. They pass everything on to it."""

from typing import Any, Self

from firesteel.sql.catalogs.names import dotted, name_parts
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.refusals import UnsupportedMember
from firesteel.sql.session import SparkContext, SparkSession

__all__ = ["HiveContext", "SQLContext"]

_OF_SESSION = ("createDataFrame", "range", "read", "sql", "table", "udf")
_OF_CATALOG = ("cacheTable", "clearCache", "refreshTable", "uncacheTable")


class SQLContext:
    def __init__(self, sparkContext: SparkContext, sparkSession: SparkSession | None = None) -> None:
        """Scripts often pass a session as the first argument."""
        given = sparkContext if isinstance(sparkContext, SparkSession) else sparkSession
        self.sparkSession = given or SparkSession.builder.getOrCreate()
        self._sc = self.sparkSession.sparkContext

    @classmethod
    def getOrCreate(cls, sc: SparkContext) -> Self:
        return cls(sc)

    def newSession(self) -> Self:
        return type(self)(self._sc, self.sparkSession.newSession())

    def setConf(self, key: str, value: Any) -> None:
        self.sparkSession.conf.set(key, value)

    def getConf(self, key: str, *default: str | None, **named: str | None) -> str | None:
        return self.sparkSession.conf.get(key, *default, *named.values())

    def registerFunction(self, name: str, f: Any, returnType: Any = None) -> Any:
        return self.udf.register(name, f, returnType)

    def registerDataFrameAsTable(self, df: DataFrame, tableName: str) -> None:
        df.createOrReplaceTempView(tableName)

    def dropTempTable(self, tableName: str) -> None:
        self.sparkSession.catalog.dropTempView(tableName)

    def tables(self, dbName: str | None = None) -> DataFrame:
        return self.sql(f"SHOW TABLES IN {dotted(name_parts(dbName))}" if dbName else "SHOW TABLES")

    def tableNames(self, dbName: str | None = None) -> list[str]:
        return [table.name for table in self.sparkSession.catalog.listTables(dbName)]

    def __getattr__(self, name: str) -> Any:
        if name in _OF_SESSION:
            return getattr(self.sparkSession, name)
        if name in _OF_CATALOG:
            return getattr(self.sparkSession.catalog, name)
        raise UnsupportedMember(f"{type(self).__name__}.{name}")


class HiveContext(SQLContext):
    """Its session has Hive support."""

    def __init__(self, sparkContext: SparkContext, sparkSession: SparkSession | None = None) -> None:
        super().__init__(sparkContext, sparkSession)
        self.setConf("spark.sql.catalogImplementation", "hive")
