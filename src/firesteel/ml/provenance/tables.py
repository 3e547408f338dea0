"""An Iceberg table's snapshots and tags, on each engine."""

from typing import Any, Protocol

from firesteel.core.errors import StorageError
from firesteel.core.provenance import Source
from firesteel.core.sessions import is_connect, live_session
from firesteel.ml.provenance.record import Provenance
from firesteel.sql.catalogs.names import dotted, name_parts

# A table may limit the age of its tags, and a tag's own limit overrides that.
_DAYS = 365_000
_MILLIS = _DAYS * 86_400_000
# Iceberg adds this catalog to a session that calls `format("iceberg").load("db.t")`. A later one lacks it.
_IMPLIED = "default_iceberg"
_IMPLIED_SETTINGS = {
    ".type": "hive",
    ".default-namespace": "default",
    ".cache-enabled": "false",
    "": "org.apache.iceberg.spark.SparkCatalog",
}


class Table(Protocol):
    def has(self, snapshot: int) -> bool: ...

    def refs(self) -> dict[str, int | None]:
        """Each tag's snapshot, and None for each branch."""

    def tag(self, name: str, snapshot: int) -> None: ...


def session_for(record: Provenance) -> Any:
    """The live Spark session, unless the model was fitted embedded from catalogs that are still set up."""
    from firesteel.sql import SparkSession
    from firesteel.sql.catalogs.lookup import may_hold_tables

    catalogs = [each.catalog for each in record.sources if each.kind == "iceberg" and each.catalog]
    is_embedded = "spark" not in record.versions and all(map(may_hold_tables, catalogs))
    return (not is_embedded and live_session()) or SparkSession.builder.getOrCreate()


def _is_embedded(spark: Any) -> bool:
    return type(spark).__module__.startswith("firesteel.")


def _quoted(source: Source) -> str:
    """A saved model is not trusted, so its table's name must stay a name."""
    return dotted(name_parts(source.table or ""))


def frame_at(spark: Any, source: Source) -> Any:
    """By an option, since Spark 3.5 answers VERSION AS OF from a cache of any other snapshot."""
    is_later = not _is_embedded(spark) and not spark.version.startswith("3.")
    reader = spark.read.option("versionAsOf" if is_later else "snapshot-id", str(source.snapshotId))
    return reader.table(_quoted(source)) if source.table else reader.format("iceberg").load(source.paths[0])


def open_table(spark: Any, source: Source) -> Table:
    if source.catalog == _IMPLIED and not spark.conf.get(key := f"spark.sql.catalog.{_IMPLIED}", None):
        for part, value in _IMPLIED_SETTINGS.items():
            spark.conf.set(key + part, value)
    if _is_embedded(spark):
        return _Embedded(source)
    return _Connect(spark, source) if is_connect(spark) else _Classic(spark, source)


class _Embedded:
    def __init__(self, source: Source) -> None:
        from firesteel.sql.catalogs.lookup import stored_table

        stored: Any = stored_table(_quoted(source))
        if not hasattr(stored, "table"):
            raise StorageError(f"{source.table} is no longer an Iceberg table. Check the catalog's settings.")
        self._table, self._catalog = stored.table, stored.catalog

    def has(self, snapshot: int) -> bool:
        return self._table.snapshot_by_id(snapshot) is not None

    def refs(self) -> dict[str, int | None]:
        refs = self._table.refs().items()
        return {name: ref.snapshot_id if ref.snapshot_ref_type == "tag" else None for name, ref in refs}

    def tag(self, name: str, snapshot: int) -> None:
        with self._catalog.calling():
            self._table.manage_snapshots().create_tag(snapshot, name, _MILLIS).commit()


class _Classic:
    """Through Iceberg's Java library, since its SQL for tags needs the session's extensions."""

    def __init__(self, spark: Any, source: Source) -> None:
        tables = getattr(spark._jvm, "org.apache.iceberg.spark.Spark3Util")
        self._table = tables.loadIcebergTable(spark._jsparkSession, _quoted(source))

    def has(self, snapshot: int) -> bool:
        if self._table.snapshot(snapshot) is None:  # Spark keeps a table for a while, and it may be behind.
            self._table.refresh()
        return self._table.snapshot(snapshot) is not None

    def refs(self) -> dict[str, int | None]:
        return {name: ref.snapshotId() if ref.isTag() else None for name, ref in self._table.refs().items()}

    def tag(self, name: str, snapshot: int) -> None:
        self._table.manageSnapshots().createTag(name, snapshot).setMaxRefAgeMs(name, _MILLIS).commit()


class _Connect:
    def __init__(self, spark: Any, source: Source) -> None:
        self._spark, self._name = spark, _quoted(source)

    def has(self, snapshot: int) -> bool:
        return bool(self._spark.table(f"{self._name}.snapshots").where(f"snapshot_id = {snapshot}").count())

    def refs(self) -> dict[str, int | None]:
        refs = self._spark.table(f"{self._name}.refs")
        return dict(refs.selectExpr("name", "if(type = 'TAG', snapshot_id, NULL)").collect())

    def tag(self, name: str, snapshot: int) -> None:
        version = f"AS OF VERSION {snapshot} RETAIN {_DAYS} DAYS"
        self._spark.sql(f"ALTER TABLE {self._name} CREATE TAG {dotted([name])} {version}")
