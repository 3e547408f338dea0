"""Functions of instants: the present, Unix times, time zones and text."""

import pyarrow as pa

from firesteel.core.present import now
from firesteel.sql.expressions.casts import cast, given, number
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import DATE, INT, LONG, STRING, Term, derive
from firesteel.sql.expressions.zones import SECOND, floored, instant, wall
from firesteel.sql.rules.base import Rule, nullable, templated
from firesteel.sql.rules.date_patterns import PLAIN
from firesteel.sql.rules.date_printing import printed_time
from firesteel.sql.rules.dates import to_time
from firesteel.sql.settings import TIME_ZONE, conf
from firesteel.sql.values import TIMESTAMP


def _now() -> Term:
    """Read when the column is added, so that the frame is the same on every evaluation."""
    return literal(now()).named("current_timestamp()")


def _date_format(moment: Term, pattern: Term) -> Term:
    return printed_time(given(moment, TIMESTAMP), pattern.constant(str, "the pattern"))


def _from_unixtime(seconds: Term, pattern: Term) -> Term:
    return nullable(_date_format(cast(given(seconds, LONG), TIMESTAMP), pattern))


def _unix_timestamp(x: Term, pattern: Term) -> Term:
    moment = to_time(TIMESTAMP)(x, pattern)
    return derive(f"epoch_us({moment}) // {SECOND}", LONG, moment)


def _from_utc(moment: Term, zone: Term) -> Term:
    moment, zone = given(moment, TIMESTAMP), given(zone, STRING)
    return derive(instant(wall(moment, zone), "UTC"), TIMESTAMP, moment, zone)


def _to_utc(moment: Term, zone: Term) -> Term:
    moment, zone = given(moment, TIMESTAMP), given(zone, STRING)
    return derive(instant(wall(moment, "UTC"), zone), TIMESTAMP, moment, zone)


def _make_timestamp(
    year: Term, month: Term, day: Term, hour: Term, minute: Term, second: Term, zone: Term | None = None
) -> Term:
    start = "TRY(make_timestamp({0}, {1}, {2}, {3}, {4}, 0))"
    micros = "CASE WHEN {3} < 24 AND {5} BETWEEN 0 AND 60 THEN CAST({5} * 1000000 AS BIGINT) END"
    takes = [*[INT] * 5, pa.decimal128(16, 6)]
    made = templated(f"{start} + to_microseconds({micros})", takes, pa.timestamp("us"))
    clock = made(year, month, day, hour, minute, second)
    zones = [] if zone is None else [given(zone, STRING)]
    return derive(instant(clock, *zones), TIMESTAMP, clock, *zones, nullable=True)


RULES: dict[str, Rule] = {
    "current_timestamp": _now,
    "current_date": lambda: cast(_now(), DATE),
    "current_timezone": lambda: literal(conf.get(TIME_ZONE)),
    "date_format": _date_format,
    "from_unixtime": _from_unixtime,
    "unix_timestamp": _unix_timestamp,
    "to_timestamp": to_time(TIMESTAMP),
    "to_timestamp_ntz": to_time(pa.timestamp("us")),
    "from_utc_timestamp": _from_utc,
    "to_utc_timestamp": _to_utc,
    "make_timestamp": _make_timestamp,
    "timestamp_seconds": lambda x: cast(number(x), TIMESTAMP),
    "timestamp_millis": templated("make_timestamptz({0} * 1000)", [LONG], TIMESTAMP),
    "timestamp_micros": templated("make_timestamptz({0})", [LONG], TIMESTAMP),
    "unix_seconds": templated(floored("epoch_us({0})", SECOND), [TIMESTAMP], LONG),
    "unix_millis": templated(floored("epoch_us({0})", 1000), [TIMESTAMP], LONG),
    "unix_micros": templated("epoch_us({0})", [TIMESTAMP], LONG),
}
SYNONYMS = {
    "curdate": "current_date",
    "now": "current_timestamp",
    "to_timestamp_ltz": "to_timestamp",
    "to_unix_timestamp": "unix_timestamp",
    "try_to_timestamp": "to_timestamp",
}
DEFAULTS = {"from_unixtime": {1: PLAIN}, "unix_timestamp": {0: _now, 1: PLAIN}}
NAMES = {"curdate": "current_date()"}
