"""The one commit of a write. If another came first, it is tried again on top of that, unless they clash."""

# PyIceberg's models take their fields by name, and mypy knows only the aliases.
# mypy: disable-error-code="call-arg"

from typing import Any

import tenacity
from pyiceberg import exceptions
from pyiceberg.table import Table, update
from pyiceberg.table.refs import SnapshotRefType

from firesteel.core.errors import AnalysisException, StorageError, shown
from firesteel.sql.catalogs.definitions import TableExists, WriteConflict
from firesteel.sql.catalogs.iceberg.writing.drafts import Draft
from firesteel.sql.catalogs.iceberg.writing.snapshots import Change, changed_files
from firesteel.sql.catalogs.names import TableName
from firesteel.sql.catalogs.protocol import CatalogError

_RETRY_SECONDS = 60
_REFUSALS = (exceptions.CommitFailedException, exceptions.TableAlreadyExistsError)


def exists(name: TableName) -> TableExists:
    return TableExists(
        f"the table {shown(str(name), 200)} exists. Replace it, append to it, or drop it first."
    )


def commit(draft: Draft, change: Change, base_id: int | None, *, has_rows: bool = True) -> None:
    """`base_id` is the snapshot that the writer saw. A write that surely failed leaves no files."""
    attempts = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_REFUSALS),
        wait=tenacity.wait_random_exponential(0.02, 2),
        stop=tenacity.stop_after_delay(_RETRY_SECONDS),
    )
    try:
        for attempt in attempts:
            with attempt:
                table = _reloaded(draft)
                if table.snapshot_by_id(change.snapshot_id):
                    return  # Only the answer to the last attempt was lost.
                with draft.catalog.calling():
                    _check(draft, table, change, base_id)
                    updates = _updates(draft, table, change, has_rows)
                _send(draft, table, updates, change.snapshot_id)
    except AnalysisException as error:
        if not isinstance(error, StorageError):  # After a lost connection, the commit may stand.
            change.files.discard()
        raise
    except tenacity.RetryError:
        change.files.discard()
        raise conflict(draft, f"refused every commit for {_RETRY_SECONDS} s") from None


def _send(draft: Draft, table: Table, updates: tuple[Any, ...], snapshot_id: int) -> None:
    doubt = f"The write stands if {shown(str(draft.name), 200)} has the snapshot {snapshot_id}."
    try:
        with draft.catalog.calling():
            table._do_commit(updates, _requirements(draft, table))
    except exceptions.CommitStateUnknownException:
        raise CatalogError(f"{draft.catalog} failed during the commit. {doubt}") from None
    except (CatalogError, ValueError) as error:
        # A commit to another branch breaks none of the requirements, but takes our sequence number.
        if "Cannot add snapshot with sequence number" in str(error):
            raise exceptions.CommitFailedException from None
        if not isinstance(error, CatalogError):
            raise
        raise CatalogError(f"{error} {doubt}") from None


def _reloaded(draft: Draft) -> Table:
    if found := draft.catalog.load(draft.name):
        return found.table
    if draft.is_new:
        return draft.table
    raise conflict(draft, "was dropped during this write")


def _check(draft: Draft, table: Table, change: Change, base_id: int | None) -> None:
    if draft.is_new:
        if table is not draft.table:
            raise exists(draft.name)
        return
    if _layout(table) != _layout(draft.table):
        raise conflict(draft, "was given other columns or partitions during this write")
    if change.overwrite and (head := table.current_snapshot()) and head.snapshot_id != base_id:
        changed = changed_files(table.snapshot_by_id(base_id) if base_id else None, head, table.io)
        if change.overwrite.clashes(changed, table):
            raise conflict(draft, "has changed since it was read, in rows that this write would replace")


def _layout(table: Table) -> tuple[Any, ...]:
    """What the new files, or the ids of a replacement, rely on."""
    found = table.metadata
    ids = found.current_schema_id, found.default_spec_id, found.last_column_id, found.last_partition_id
    return found.table_uuid, *ids, len(found.schemas), len(found.partition_specs)


def conflict(draft: Draft, what: str) -> WriteConflict:
    return WriteConflict(
        f"the table {shown(str(draft.name), 200)} {what}. Nothing was written. Read it anew, and write again."
    )


def _updates(draft: Draft, table: Table, change: Change, has_rows: bool) -> tuple[Any, ...]:
    main = table.metadata.refs.get("main")
    if not has_rows:
        return (*draft.updates, *([update.RemoveSnapshotRefUpdate(ref_name="main")] if main else []))
    metadata = draft.metadata if draft.is_new else update.update_table_metadata(table.metadata, draft.updates)
    # A replacement has no parent: the old files may not fit its schema.
    snapshot = change.snapshot(metadata, None if draft.is_replaced else metadata.current_snapshot())
    retention = main.model_dump(exclude={"snapshot_id", "snapshot_ref_type"}) if main else {}
    head = update.SetSnapshotRefUpdate(
        ref_name="main", type=SnapshotRefType.BRANCH, snapshot_id=change.snapshot_id, **retention
    )
    return (*draft.updates, update.AddSnapshotUpdate(snapshot=snapshot), head)


def _requirements(draft: Draft, table: Table) -> tuple[Any, ...]:
    if draft.is_new:
        return (update.AssertCreate(),)
    found, head = table.metadata, table.current_snapshot()
    return (
        update.AssertTableUUID(uuid=found.table_uuid),
        update.AssertRefSnapshotId(ref="main", snapshot_id=head and head.snapshot_id),
        update.AssertCurrentSchemaId(current_schema_id=found.current_schema_id),
        update.AssertDefaultSpecId(default_spec_id=found.default_spec_id),
        update.AssertLastAssignedFieldId(last_assigned_field_id=found.last_column_id),
        update.AssertLastAssignedPartitionId(last_assigned_partition_id=found.last_partition_id),
    )
