"""The settings that a script starts with, and those of the running session."""

import datetime as dt
import os
import re
import shlex
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.sessions import live_session
from firesteel.sql.refusals import Unsupported
from firesteel.store.settings import session
from firesteel.store.spark_defaults import properties, spark_folder

TIME_ZONE = "spark.sql.session.timeZone"
# These would change answers, so another value is refused rather than ignored.
_FIXED = {
    "spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive": "false",
    "spark.hadoop.textinputformat.record.delimiter": "\n",
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.caseSensitive": "false",
    "spark.sql.columnNameOfCorruptRecord": "_corrupt_record",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.sql.groupByOrdinal": "true",
    "spark.sql.jsonGenerator.ignoreNullFields": "true",
    "spark.sql.legacy.sizeOfNull": "true",
    "spark.sql.legacy.statisticalAggregate": "false",
    "spark.sql.orderByOrdinal": "true",
    "spark.sql.parquet.binaryAsString": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.pyspark.inferNestedDictAsStruct.enabled": "false",
    "spark.sql.retainGroupColumns": "true",
    "spark.sql.sources.default": "parquet",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "true",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
}
# Every context has these.
STARTING = {
    "spark.app.name": "firesteel",
    "spark.driver.host": "localhost",
    "spark.master": "local[*]",
    "spark.submit.deployMode": "client",
}
_DEFAULTS = {
    **_FIXED,
    **STARTING,
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.autoBroadcastJoinThreshold": "10485760b",
    "spark.sql.execution.arrow.enabled": "false",
    "spark.sql.execution.arrow.pyspark.enabled": "false",
    "spark.sql.files.maxPartitionBytes": "134217728b",
    "spark.sql.repl.eagerEval.enabled": "false",
    "spark.sql.shuffle.partitions": "200",
}
_OF_STORAGE = (
    *("spark.sql.catalog", "spark.sql.defaultCatalog", "spark.sql.warehouse.dir"),
    *("spark.hadoop.", "spark.hive.", "spark.firesteel."),
)
_FLAGS = {"--master": "spark.master", "--name": "spark.app.name"}
_REQUIRED: Any = object()


system_properties: dict[str, Any] = {}


class SparkConf:
    """Settings for a context that is yet to start."""

    def __init__(self, loadDefaults: bool = True) -> None:
        self._values: dict[str, str] = {}
        if loadDefaults:
            self.setAll([*_site_defaults(), *_submitted(), *system_properties.items()])

    def set(self, key: str, value: Any) -> Self:
        self._values[key] = str(value)
        return self

    def setAll(self, pairs: Iterable[tuple[str, Any]]) -> Self:
        self._values.update((key, str(value)) for key, value in pairs)
        return self

    def setIfMissing(self, key: str, value: Any) -> Self:
        return self.set(key, self.get(key, value))

    def setMaster(self, value: str) -> Self:
        return self.set("spark.master", value)

    def setAppName(self, value: str) -> Self:
        return self.set("spark.app.name", value)

    def setSparkHome(self, value: str) -> Self:
        return self.set("spark.home", value)

    def setExecutorEnv(
        self, key: str | None = None, value: str | None = None, pairs: Iterable[tuple[str, str]] = ()
    ) -> Self:
        given = pairs if key is None else [(key, value)]
        return self.setAll((f"spark.executorEnv.{name}", text) for name, text in given)

    def get(self, key: str, defaultValue: str | None = None) -> str | None:
        return self._values.get(key, defaultValue)

    def getAll(self) -> list[tuple[str, str]]:
        return list(self._values.items())

    def contains(self, key: str) -> bool:
        return key in self._values

    def toDebugString(self) -> str:
        return "\n".join(f"{key}={value}" for key, value in self.getAll())


def _site_defaults() -> Iterable[tuple[str, str]]:
    """What spark-defaults.conf says of where tables and files are. The rest is about the cluster."""
    folder = None if live_session() else spark_folder()
    pairs = properties(folder / "spark-defaults.conf") if folder else ()
    return ((key, value) for key, value in pairs if key.startswith(_OF_STORAGE) and key not in _FIXED)


def _submitted() -> Iterable[tuple[str, str]]:
    """The settings that PySpark would hand to its JVM, unless they are meant for a real Spark."""
    arguments = "" if live_session() else os.environ.get("PYSPARK_SUBMIT_ARGS", "")
    for flag, text in pairwise(shlex.split(arguments)):
        key, value = text.partition("=")[::2] if flag in ("--conf", "-c") else (_FLAGS.get(flag), text)
        if key and (key != "spark.master" or local_cores(value)):
            yield key, value


class RuntimeConfig:
    """`spark.conf`. Settings that only tune Spark's execution are kept, and have no effect."""

    def __init__(self, values: dict[str, str] | None = None) -> None:
        self._values = {} if values is None else values

    def set(self, key: str, value: Any) -> None:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if _FIXED.get(key, text).lower() != text.lower():
            raise Unsupported(f"{key}={text if text.isprintable() else shown(text)}")
        if key == TIME_ZONE:
            try:
                ZoneInfo(text)
            except (ZoneInfoNotFoundError, ValueError):
                raise IllegalArgumentException(
                    f"{key} is {shown(text)}. Name a zone, such as 'UTC' or 'Europe/Paris'."
                ) from None
        self._values[key] = text

    def get(self, key: str, default: str | None = _REQUIRED) -> str | None:
        if key in self._values or default is not _REQUIRED:
            return self._values.get(key, default)
        if key == TIME_ZONE:
            from firesteel.sql.plan.duck import local_zone

            return local_zone()
        if key not in _DEFAULTS:
            raise IllegalArgumentException(f"the setting {shown(key)} is not set. Pass a default to `get`.")
        return _DEFAULTS[key]

    def unset(self, key: str) -> None:
        self._values.pop(key, None)

    def getAll(self) -> list[tuple[str, str]]:
        return list(self._values.items())


conf = RuntimeConfig(session)  # A process has one session at a time.


def parallelism() -> int | None:
    """The number of partitions that the script has asked for, if it has."""
    asked = conf.get("spark.default.parallelism", None)
    return int(asked) if asked else None


def local_cores(master: str) -> int | None:
    """How many cores a local master stands for. None for any other master."""
    if not (match := re.fullmatch(r"local(?:\[\s*(\d*).*\])?", master)):
        return None
    return 1 if match[1] is None else int(match[1] or 0) or os.cpu_count() or 1


def time_zone() -> dt.tzinfo | None:
    """The session's zone, or None for the machine's."""
    name = conf.get(TIME_ZONE, None)
    return ZoneInfo(name) if name else None
