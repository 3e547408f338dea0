"""Changes that write no rows: namespaces, tags, and dropping a table."""

from collections.abc import Mapping

from pyiceberg import exceptions
from pyiceberg.table.update.snapshot import ManageSnapshots

from firesteel.core.errors import AnalysisException, shown, suggestion
from firesteel.sql.catalogs.definitions import IfExists, WriteConflict
from firesteel.sql.catalogs.iceberg.catalog import IcebergCatalog
from firesteel.sql.catalogs.iceberg.writing.targets import Target
from firesteel.sql.catalogs.names import Namespace, dotted
from firesteel.sql.refusals import Unsupported


def create_namespace(
    catalog: IcebergCatalog, namespace: Namespace, properties: Mapping[str, str], *, may_exist: bool
) -> None:
    if "location" in properties and catalog.kind in ("local", "hadoop"):
        raise Unsupported(f"a namespace's own LOCATION in {catalog}")
    catalog.announce_write()
    try:
        with catalog.calling() as client:
            client.create_namespace(catalog.identifier(namespace), dict(properties))
    except exceptions.NamespaceAlreadyExistsError:
        if not may_exist:
            raise AnalysisException(
                f"the namespace {shown(dotted(namespace))} exists. Add IF NOT EXISTS."
            ) from None


def drop_namespace(catalog: IcebergCatalog, namespace: Namespace) -> None:
    try:
        with catalog.calling() as client:
            client.drop_namespace(catalog.identifier(namespace))
    except exceptions.NamespaceNotEmptyError:
        raise AnalysisException(
            f"the namespace {shown(dotted(namespace))} is not empty. Drop its tables first."
        ) from None


def drop_table(target: Target, *, purge: bool) -> None:
    table, catalog = target.table.table, target.catalog
    if purge and (catalog.kind == "hive" or table.properties.get("gc.enabled", "").lower() == "false"):
        raise Unsupported("PURGE in a Hive metastore, or of a table that has gc.enabled=false")
    with catalog.calling() as client:
        (client.purge_table if purge else client.drop_table)(table.name())


def create_tag(
    target: Target, tag: str, snapshot: int | None, millis: int | None, if_exists: IfExists
) -> None:
    """`millis` is the age at which the tag may expire."""
    table, name = target.table.table, shown(str(target.name), 200)
    if tag == "main" or (tag in table.refs() and tag not in _tags(target)):
        raise AnalysisException(f"{shown(tag)} is a branch of {name}. Give the tag another name.")
    if tag in table.refs() and if_exists != "replace":
        if if_exists == "ignore":
            return
        raise AnalysisException(
            f"{name} has the tag {shown(tag)} already. Use CREATE OR REPLACE TAG to move it."
        )
    chosen = table.current_snapshot() if snapshot is None else table.snapshot_by_id(snapshot)
    if chosen is None:
        raise AnalysisException(
            f"{name} has no snapshot {snapshot or 'yet'}. Its `.snapshots` lists those it has."
        )
    _commit(target, table.manage_snapshots().create_tag(chosen.snapshot_id, tag, millis))


def drop_tag(target: Target, tag: str, *, may_lack: bool) -> None:
    if tag in _tags(target):
        _commit(target, target.table.table.manage_snapshots().remove_tag(tag))
    elif not may_lack:
        fix = suggestion(tag, _tags(target))
        raise AnalysisException(f"{shown(str(target.name), 200)} has no tag {shown(tag)}. {fix}")


def _tags(target: Target) -> list[str]:
    return [name for name, ref in target.table.table.refs().items() if ref.snapshot_ref_type == "tag"]


def _commit(target: Target, change: ManageSnapshots) -> None:
    try:
        with target.catalog.calling():
            change.commit()
    except exceptions.CommitFailedException:
        raise WriteConflict(
            f"{shown(str(target.name), 200)} changed meanwhile. Run the statement again."
        ) from None
