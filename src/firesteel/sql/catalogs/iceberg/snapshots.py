"""The snapshot that a read asks for, or an error that lists those there are."""

import datetime as dt

from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Snapshot

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown, suggestion
from firesteel.sql.catalogs.travel import Travel

_LISTED = 5


class MissingSnapshot(AnalysisException, IllegalArgumentException):
    """Iceberg's runtime raises the second, and scripts catch either."""


def chosen(table: Table, name: str, travel: Travel) -> tuple[Snapshot | None, Schema]:
    """The past keeps the columns that it had. A branch, like the present, has the table's."""
    metadata = table.metadata
    if travel.ref is not None:
        if not (ref := metadata.refs.get(travel.ref)):
            if travel.ref == "main":
                return None, table.schema()
            known = suggestion(travel.ref, metadata.refs)
            raise MissingSnapshot(f"{name} has no branch or tag {shown(travel.ref)}. {known}")
        number = ref.snapshot_id
        if ref.snapshot_ref_type == "branch":
            return _with_id(table, name, number), table.schema()
    elif travel.millis is not None:
        earlier = [each for each in metadata.snapshot_log if each.timestamp_ms <= travel.millis]
        if not earlier:
            seconds = " A number there counts milliseconds, not seconds." * (0 < travel.millis < 10**11)
            raise MissingSnapshot(
                f"{name} has no snapshot as old as {_time(travel.millis)}. Older ones may have expired."
                f"{seconds} {_listing(table, name)}"
            )
        number = earlier[-1].snapshot_id
    elif travel.snapshot is not None:
        number = travel.snapshot
    else:
        return table.current_snapshot(), table.schema()
    snapshot = _with_id(table, name, number)
    return snapshot, next((s for s in metadata.schemas if s.schema_id == snapshot.schema_id), table.schema())


def _with_id(table: Table, name: str, number: int) -> Snapshot:
    if not (snapshot := table.snapshot_by_id(number)):
        raise MissingSnapshot(
            f"{name} has no snapshot {number}. It may have expired, which a tag prevents. "
            + _listing(table, name)
        )
    return snapshot


def _listing(table: Table, name: str) -> str:
    known = sorted(table.metadata.snapshots, key=lambda snapshot: snapshot.timestamp_ms)
    listed = [f"{each.snapshot_id} ({_time(each.timestamp_ms)})" for each in known]
    if len(listed) > _LISTED:
        listed[1 : 1 - _LISTED] = [f"{len(listed) - _LISTED} more in {name}.snapshots"]
    return f"It has {', '.join(listed)}." if listed else "It has none."


def _time(millis: int) -> str:
    try:
        time = dt.datetime(1970, 1, 1) + dt.timedelta(milliseconds=millis)
    except OverflowError:
        return f"{millis} ms"
    return time.isoformat(timespec="milliseconds") + "Z"
