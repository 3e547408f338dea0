"""Reading the snapshot that trained a model, and keeping it from expiry."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from firesteel.core.errors import IllegalArgumentException, StorageError, shown
from firesteel.core.provenance import Source, with_upstream
from firesteel.ml.provenance.storage import required_provenance
from firesteel.ml.provenance.tables import frame_at, open_table, session_for


class Tag(NamedTuple):
    table: str
    snapshotId: int
    name: str


def trainingSnapshot(model: Any, table: str | None = None, *, spark: Any = None) -> Any:
    """The Iceberg table as it was read for training, before any filter or split.

    `table` chooses among several, and may name one that a training table was made from.
    """
    sources = (record := required_provenance(model)).sources
    found = _iceberg(sources)
    if table is not None:
        found = _called(table, found) or _called(table, known := _iceberg(with_upstream(sources)))
        if not found:
            raise IllegalArgumentException(
                f"the model has no source {shown(table)}. It has {_listed(known)}."
            )
    if len(found) > 1:
        raise IllegalArgumentException(
            f"the model was fitted on {_listed(found)}. Choose one: table='db.name', or 'db.name@snapshot'."
        )
    (source,), spark = found, spark or session_for(record)
    _check(spark, source)
    return frame_at(spark, source)


def tagTrainingSnapshot(
    model: Any, tag: str | None = None, *, upstream: bool = False, spark: Any = None
) -> list[Tag]:
    """Tags each Iceberg snapshot that the model was fitted on, as `firesteel-<snapshot id>` by default.

    With `upstream`, also those that the tables were made from. A second call changes nothing.
    """
    if tag is not None and not (isinstance(tag, str) and tag.strip()):
        raise IllegalArgumentException(f"the tag is {shown(tag)}. Pass a name.")
    record = required_provenance(model)
    sources, spark = record.sources, spark or session_for(record)
    tags, faults = [], []
    for source in _iceberg(with_upstream(sources) if upstream else sources):
        try:
            tags.append(_tagged(spark, source, tag or f"firesteel-{source.snapshotId}"))
        except (StorageError, IllegalArgumentException) as error:  # The others can still be kept.
            faults.append(str(error))
    if faults:
        done = f" Tagged: {', '.join(each.table for each in tags)}." if tags else ""
        raise StorageError(" ".join(faults) + done)
    return tags


def _tagged(spark: Any, source: Source, name: str) -> Tag:
    if not source.table:
        raise IllegalArgumentException(f"{source} was read by its path. Tag it through its catalog.")
    table, snapshot = _check(spark, source)
    # PyIceberg would turn a branch of this name into the tag.
    if name not in (refs := {"main": None} | table.refs()):
        try:
            table.tag(name, snapshot)
        except Exception:
            if open_table(spark, source).refs().get(name) != snapshot:  # Another job may have done it.
                raise
    elif refs[name] != snapshot:
        use = "a branch" if refs[name] is None else f"the tag of snapshot {refs[name]}"
        raise IllegalArgumentException(f"in {source.table}, {shown(name)} is {use}. Choose another name.")
    return Tag(source.table, snapshot, name)


def _check(spark: Any, source: Source) -> tuple[Any, int]:
    if source.snapshotId is None:
        raise IllegalArgumentException(
            f"the model was fitted on {source}. Read the table with the option snapshot-id, and fit again."
        )
    table = open_table(spark, source) if source.table else None
    if table and not table.has(source.snapshotId):
        raise StorageError(
            f"{source.table} no longer has snapshot {source.snapshotId}: it has expired, or the table was "
            "dropped and made anew. Call tagTrainingSnapshot soon after a fit."
        )
    return table, source.snapshotId


def _iceberg(sources: Iterable[Source]) -> list[Source]:
    sources = list(sources)
    found = {(each.table, each.paths, each.snapshotId): each for each in sources if each.kind == "iceberg"}
    if not found:
        raise IllegalArgumentException(
            f"the model was fitted on {_listed(sources)}. Only an Iceberg table has snapshots."
        )
    return list(found.values())


def _called(table: str, sources: list[Source]) -> list[Source]:
    def names(source: Source) -> list[str]:
        own = [f".{name}".lower() for name in (source.table, *source.paths)]
        return [*own, *(f"{name}@{source.snapshotId}" for name in own)]

    return [each for each in sources if any(name.endswith(f".{table.lower()}") for name in names(each))]


def _listed(sources: list[Source]) -> str:
    return "; ".join(map(str, sources[:10])) + "; ..." * (len(sources) > 10)
