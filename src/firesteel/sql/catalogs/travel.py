"""Which past state of a table a read asks for. Both engines parse it here."""

import datetime as dt
import re
from collections.abc import Mapping
from typing import NamedTuple

from firesteel.core.errors import IllegalArgumentException, shown

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
TRAVEL_OPTIONS = ("snapshot-id", "as-of-timestamp", "branch", "tag", "versionasof", "timestampasof")


class Travel(NamedTuple):
    """At most one is set."""

    snapshot: int | None = None
    millis: int | None = None
    ref: str | None = None  # a branch or a tag


def epoch_millis(value: object, zone: dt.tzinfo | None, option: str = "as-of-timestamp") -> int:
    """From epoch milliseconds or ISO 8601. A time without an offset is in `zone`, or else the machine's."""
    text = str(value).strip()
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    try:
        time = dt.datetime.fromisoformat(re.sub(r"\s*(UTC|GMT)$", "Z", text))
        time = time if time.tzinfo else time.replace(tzinfo=zone) if zone else time.astimezone()
        return (time - _EPOCH) // dt.timedelta(milliseconds=1)
    except (ValueError, OverflowError):
        raise IllegalArgumentException(
            f"{option} is {shown(text)}. Pass epoch milliseconds, or a time such as '2025-01-31T08:00:00Z'."
        ) from None


def travel_of(options: Mapping[str, str], zone: dt.tzinfo | None) -> Travel:
    """The options have lower-case keys."""
    given = [key for key in TRAVEL_OPTIONS if key in options]
    if len(given) > 1:
        raise IllegalArgumentException(f"{' and '.join(given)} each choose a snapshot. Pass only one.")
    if not given:
        return Travel()
    text = options[key := given[0]].strip()
    is_number = re.fullmatch(r"-?[0-9]{1,19}", text)
    if key == "as-of-timestamp":
        return Travel(millis=epoch_millis(text, zone))
    if key == "timestampasof":  # Spark takes a number here for seconds.
        return Travel(millis=int(text) * 1000 if is_number else epoch_millis(text, zone, "timestampAsOf"))
    if key == "snapshot-id" and not is_number:
        raise IllegalArgumentException(
            f"snapshot-id is {shown(text)}. Pass a whole number, from the table's `.snapshots`."
        )
    return Travel(int(text)) if is_number and key not in ("branch", "tag") else Travel(ref=text)
