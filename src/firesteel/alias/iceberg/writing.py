"""Writers that, bound for an Iceberg table, start again from a frame that it takes."""

from collections.abc import Callable
from typing import Any

from firesteel.alias.iceberg.targets import is_iceberg, names_iceberg
from firesteel.alias.iceberg.vectors import without_vectors
from firesteel.core.provenance import SOURCES_KEY, sources_to_json


def sources_text(frame: Any) -> str:
    from firesteel.engine.past.sources import sources_of

    return sources_to_json(sources_of(frame))


def _remembered(name: str) -> Callable[..., Any]:
    def method(self: "_Writer", *args: Any, **kwargs: Any) -> Any:
        self._calls.append((name, args, kwargs))
        return getattr(super(_Writer, self), name)(*args, **kwargs)

    return method


class _Writer:
    """Spark's writer cannot change its frame, so the calls that set it up are kept for a second one."""

    option, options = map(_remembered, ("option", "options"))
    clusterBy = _remembered("clusterBy")

    def _begin(self, frame: Any, start: Callable[[Any], Any], table: str = "") -> None:
        self._frame, self._start, self._table = frame, start, table
        self._calls: list[tuple[str, tuple[Any, ...], dict[str, Any]]] = []

    def _last(self, method: str) -> Any:
        values = (
            v for name, args, kwargs in self._calls if name == method for v in (*args, *kwargs.values())
        )
        return [None, *filter(None, values)][-1]

    def _writer(self, to_iceberg: bool) -> Any:
        if not to_iceberg:
            return super()
        writer = self._start(without_vectors(self._frame))
        writer.option(f"snapshot-property.{SOURCES_KEY}", sources_text(self._frame))
        for name, args, kwargs in self._calls:
            getattr(writer, name)(*args, **kwargs)
        return writer

    def _writer_for(self, table: str, provider: str | None, keeps_table: bool) -> Any:
        return self._writer(is_iceberg(self._frame.sparkSession, table, provider, keeps_table))


class WriterV1(_Writer):
    format, mode, partitionBy, bucketBy, sortBy = map(
        _remembered, ("format", "mode", "partitionBy", "bucketBy", "sortBy")
    )

    def save(self, path: Any = None, format: Any = None, *args: Any, **options: Any) -> None:
        to_iceberg = names_iceberg(self._frame.sparkSession, format or self._last("format"))
        self._writer(to_iceberg).save(path, format, *args, **options)

    def saveAsTable(
        self, name: str, format: Any = None, mode: Any = None, *args: Any, **options: Any
    ) -> None:
        appends = str(mode or self._last("mode")).lower() == "append"
        writer = self._writer_for(name, format or self._last("format"), appends)
        writer.saveAsTable(name, format, mode, *args, **options)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        if to_iceberg := is_iceberg(self._frame.sparkSession, tableName, "unknown", keeps_table=True):
            self.format("iceberg")  # Or else the session's own catalog drops the options.
        self._writer(to_iceberg).insertInto(tableName, overwrite)


def _finishing(name: str, keeps_table: bool) -> Callable[..., None]:
    def method(self: "WriterV2", *args: Any, **kwargs: Any) -> None:
        getattr(self._writer_for(self._table, self._last("using"), keeps_table), name)(*args, **kwargs)

    return method


class WriterV2(_Writer):
    using, tableProperty, partitionedBy = map(_remembered, ("using", "tableProperty", "partitionedBy"))
    create, replace, createOrReplace = (
        _finishing(n, False) for n in ("create", "replace", "createOrReplace")
    )
    append, overwrite, overwritePartitions = (
        _finishing(n, True) for n in ("append", "overwrite", "overwritePartitions")
    )
