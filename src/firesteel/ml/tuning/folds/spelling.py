"""Times and lengths of time as users write them, in microseconds."""

import datetime as dt
import re
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.errors import shown

DAY = 86_400_000_000
_UNITS = {"week": 7 * DAY, "day": DAY, "hour": DAY // 24, "minute": 60_000_000, "second": 1_000_000}
_UNITS |= {"millisecond": 1000, "microsecond": 1}
_LENGTH = rf"\s*+(\d{{1,30}}(?:\.\d+)?)\s*({'|'.join(_UNITS)})s?\s*+"
_TIME = (
    r"^\s*(?P<year>\d{4})[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?)"
    r"(?:[T ](?P<clock>\d\d(?::\d\d){0,2})(?:(?P<fraction>\.\d{1,6})\d*)?"
    r" ?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)?)?)?\s*$"
)
_UTC = pa.timestamp("us", "UTC")


def is_plain_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool | np.timedelta64)


def to_gap(value: Any) -> float | str:
    """A number, or text. Either can be saved."""
    if is_plain_number(value) and 0 <= value < np.inf:
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, np.timedelta64) and np.datetime_data(value.dtype)[0] not in ("Y", "M", "generic"):
        value = value.astype("timedelta64[us]").item()
    if isinstance(value, dt.timedelta) and value >= dt.timedelta(0):
        length = value // dt.timedelta(microseconds=1)
        unit = next(unit for unit, size in _UNITS.items() if length % size == 0 and unit != "week")
        return f"{length // _UNITS[unit]} {unit}{'s' * (length != _UNITS[unit])}"
    if isinstance(value, str) and re.fullmatch(f"(?:{_LENGTH})+", value.lower()):
        return value
    raise TypeError(
        f"{shown(value)} is not a length of time. Pass a timedelta, a number from 0, or text such as "
        "'7 days' in weeks, days, hours, minutes or seconds"
    )


def length_of(gap: str) -> int:
    return sum(round(float(count) * _UNITS[unit]) for count, unit in re.findall(_LENGTH, gap.lower()))


def parsed(texts: pa.Array) -> Array | None:
    """None if one is null or is not a time. A time without a zone is read as one in UTC."""
    for kind in (pa.timestamp("us"), _UTC):
        with suppress(pa.ArrowInvalid):
            texts[:1].cast(kind)  # Arrow is slow to fail.
            return None if texts.null_count else texts.cast(kind).view(pa.int64()).to_numpy()
    import pyarrow.compute as pc

    found = pc.extract_regex(texts.cast(pa.string()), _TIME)
    if found.null_count:
        return None

    def part(name: str, absent: str = "") -> pa.Array:
        return pc.if_else(pc.equal(found.field(name), ""), absent, found.field(name))

    month, day = (pc.utf8_lpad(part(name, "1"), 2, "0") for name in ("month", "day"))
    pieces = part("year"), "-", month, "-", day, "T", part("clock", "00"), part("fraction"), part("zone", "Z")
    with suppress(pa.ArrowInvalid):
        return pc.binary_join_element_wise(*pieces, "").cast(_UTC).view(pa.int64()).to_numpy()
    return None


def first_unparsed(texts: pa.Array) -> str:
    while len(texts) > 1:
        half = len(texts) // 2
        texts = texts[:half] if parsed(texts[:half]) is None else texts[half:]
    return texts[0].as_py()


def has_zone(text: str) -> bool:
    return bool((found := re.match(_TIME, text)) and found["zone"])


def fault_of(text: str) -> str:
    """Why it is not read as a time, as a clause."""
    if re.match(r"\s*\d\d?[-/.]\d\d?[-/.]\d\d", text):
        return "which is ambiguous: some countries write the day first, and some the month"
    return "which is not a date or time in ISO form"


def spelled(time: int) -> str:
    return str(np.datetime64(time, "us")).removesuffix(".000000").removesuffix("T00:00:00").replace("T", " ")
