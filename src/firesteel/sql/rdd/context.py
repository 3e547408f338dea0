"""The SparkContext: the start and the end of a script's Spark, and the source of its RDDs."""

import builtins
import getpass
import os
import sys
import threading
import time
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NoReturn, Self

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.forks import freed_by_fork
from firesteel.sql import settings
from firesteel.sql.lazy import LazyModule
from firesteel.sql.rdd import RDD, sources
from firesteel.sql.rdd.base import Partitions, partition_count
from firesteel.sql.rdd.jvm import JVM, java_context
from firesteel.sql.rdd.shared import Accumulator, AccumulatorParam, Broadcast, add_file
from firesteel.sql.refusals import UnsupportedMember
from firesteel.sql.settings import SparkConf

__all__ = ["SparkContext"]

session = LazyModule("firesteel.sql.session")


def configure(given: SparkConf) -> None:
    """Hands settings to the session, unless they ask for a cluster."""
    master = str(given.get("spark.master", "local"))
    if given.contains("spark.remote") or not settings.local_cores(master):
        # A remote's address may hold a token.
        wanted = "a remote Spark" if given.contains("spark.remote") else f"the cluster master {shown(master)}"
        raise IllegalArgumentException(
            f"Firesteel's embedded session cannot use {wanted}. Use `firesteel submit`, "
            "or create the Spark session before firesteel.install()."
        )
    for key, value in given.getAll():
        settings.conf.set(key, value)


class SparkContext:
    """A second one takes the place of the first, where Spark would refuse it."""

    version = "3.5.6"
    pythonVer = f"{sys.version_info.major}.{sys.version_info.minor}"
    uiWebUrl = None

    _active_spark_context = None  # Whatever looks here for a JVM finds none.
    _active: ClassVar["SparkContext | None"] = None
    _lock = freed_by_fork(threading.RLock())
    _checkpoints: str | None = None

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Sequence[str] | None = None,
        environment: dict[str, str] | None = None,
        batchSize: int = 0,
        serializer: Any = None,
        conf: SparkConf | None = None,
    ) -> None:
        given = {"spark.master": master, "spark.app.name": appName, "spark.home": sparkHome}
        self._conf = SparkConf().setAll(conf.getAll() if conf else ())
        self._conf.setAll(pair for pair in given.items() if pair[1])
        self._conf.setExecutorEnv(pairs=(environment or {}).items())
        self.startTime = int(time.time() * 1000)
        self.applicationId, self.sparkHome = f"local-{self.startTime}", self._conf.get("spark.home")
        configure(self._conf.set("spark.app.id", self.applicationId))
        self._conf.setAll((key, settings.conf.get(key)) for key in settings.STARTING)
        self.master, self.appName = str(self._conf.get("spark.master")), self._conf.get("spark.app.name")
        for key, value in self._conf.getAll():
            if (name := key.removeprefix("spark.executorEnv.")) != key:
                os.environ[name] = value  # This process is the executor.
        for path in pyFiles or ():
            self.addPyFile(path)
        SparkContext._active = self

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> "SparkContext":
        with cls._lock:
            return SparkContext._active or cls(conf=conf)

    @staticmethod
    def setSystemProperty(key: str, value: Any) -> None:
        settings.system_properties[key] = value

    def getConf(self) -> SparkConf:
        return SparkConf(loadDefaults=False).setAll(self._conf.getAll())

    def sparkUser(self) -> str:
        return getpass.getuser()

    @property
    def defaultParallelism(self) -> int:
        return settings.parallelism() or settings.local_cores(self.master) or 1

    @property
    def defaultMinPartitions(self) -> int:
        return min(self.defaultParallelism, 2)

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> RDD:
        parts = self.defaultParallelism if numSlices is None else partition_count(numSlices)
        return RDD(sources.of_collection(c, parts))

    def range(self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None) -> RDD:
        first, stop = (0, start) if end is None else (start, end)
        return self.parallelize(builtins.range(first, stop, step), numSlices)

    def emptyRDD(self) -> RDD:
        return RDD(Partitions(list))

    def union(self, rdds: Sequence[RDD]) -> RDD:
        return self.emptyRDD().union(*rdds)

    def textFile(self, name: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        lines = RDD(sources.of_lines(name, partition_count(minPartitions or self.defaultMinPartitions)))
        return lines if use_unicode else lines.map(str.encode)

    def wholeTextFiles(self, path: str, minPartitions: int | None = None, use_unicode: bool = True) -> RDD:
        files = RDD(sources.of_whole_files(path))
        return files if use_unicode else files.map(lambda pair: tuple(map(str.encode, pair)))

    def broadcast(self, value: Any) -> Broadcast[Any]:
        return Broadcast(value)

    def accumulator(self, value: Any, accum_param: AccumulatorParam[Any] | None = None) -> Accumulator[Any]:
        return Accumulator(value, accum_param)

    def addFile(self, path: str, recursive: bool = False) -> None:
        add_file(path, recursive)

    def addPyFile(self, path: str) -> None:
        copy = add_file(path, recursive=False)
        sys.path.insert(1, place := str(copy.parent if copy.suffix == ".py" else copy))
        sys.path_importer_cache.pop(place, None)

    def setCheckpointDir(self, dirName: str) -> None:
        """Nothing is written there: a checkpoint is kept as a cache is."""
        self._checkpoints = dirName

    def getCheckpointDir(self) -> str | None:
        return self._checkpoints

    def setLogLevel(self, *arguments: Any, **options: Any) -> None:
        """Has no effect, since there is no JVM to log, schedule or show jobs."""

    setJobGroup = setJobDescription = setLocalProperty = setLogLevel

    @property
    def _jvm(self) -> Any:
        return JVM

    @property
    def _jsc(self) -> Any:
        return java_context(lambda: SparkContext._active is not self)

    def stop(self) -> None:
        """Forgets the views and settings, unless a later context has them. Frames and RDDs stay usable."""
        if SparkContext._active in (self, None):
            SparkContext._active = None
            session.forget()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __getattr__(self, name: str) -> NoReturn:
        raise UnsupportedMember(f"SparkContext.{name}")
