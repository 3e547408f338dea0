"""Time travel by `snapshot-id` and `as-of-timestamp`, in the form that the session's runtime takes."""

import datetime as dt
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from firesteel.alias.iceberg.targets import names_iceberg
from firesteel.core.errors import FiresteelError, IllegalArgumentException, shown

if TYPE_CHECKING:
    from pyspark.sql import DataFrameReader as _Reader
else:
    _Reader = object

SNAPSHOT, TIME = "snapshot-id", "as-of-timestamp"
_MISSING = re.compile(r"Cannot find (?:a |matching )?snapshot[^\n]{0,200}")


class TravellingReader(_Reader):
    """Holds the two options back until the table is named."""

    def _begin(self, session: Any) -> None:
        self._session, self._source, self._travel = session, None, dict[str, str]()

    def format(self, source: Any) -> Any:
        self._source = source
        return super().format(source)

    def option(self, key: str, value: Any) -> Any:
        if key.lower() not in (SNAPSHOT, TIME):
            return super().option(key, value)
        self._travel[key.lower()] = str(value)
        if value is None:
            del self._travel[key.lower()]
        return self

    def options(self, **options: Any) -> Any:
        for key in [key for key in options if key.lower() in (SNAPSHOT, TIME)]:
            self.option(key, options.pop(key))
        return super().options(**options)

    def load(self, path: Any = None, format: Any = None, schema: Any = None, **options: Any) -> Any:
        self.options(**options)
        if self._travel and names_iceberg(self._session, format or self._source):
            return self._travelling(super().load, path, format, schema)
        for key, value in self._travel.items():
            super().option(key, value)
        return super().load(path, format, schema)

    def table(self, tableName: str) -> Any:
        return self._travelling(super().table, tableName) if self._travel else super().table(tableName)

    def _travelling(self, read: Any, name: Any, *more: Any) -> Any:
        super().option(*_option(self._session, self._travel))
        with explaining_snapshots(name):
            frame = read(name, *more)
            frame.inputFiles()  # Plans the scan, so that a missing snapshot is reported here.
        return frame


def _option(session: Any, asked: dict[str, str]) -> tuple[str, str]:
    """Iceberg's runtimes for Spark 4 have dropped its own options for Spark's."""
    from firesteel.sql.catalogs.travel import travel_of

    is_old, (snapshot, millis, _) = session.version.startswith("3."), travel_of(asked, dt.UTC)
    if millis is None:
        return SNAPSHOT if is_old else "versionAsOf", str(snapshot)
    if millis != travel_of(asked, dt.timezone.max).millis:  # No offset, and only Spark knows all its zones.
        instant = f"to_utc_timestamp(timestamp_millis({millis}), current_timezone())"
        millis = session.sql(f"SELECT unix_millis({instant})").first()[0]
    if is_old:
        return TIME, str(millis)
    return "timestampAsOf", str(dt.datetime.fromtimestamp(0, dt.UTC) + dt.timedelta(milliseconds=millis))


@contextmanager
def explaining_snapshots(table: object = None) -> Iterator[None]:
    try:
        yield
    except FiresteelError:
        raise
    except Exception as error:
        if not (found := _MISSING.search(str(error))):
            raise
        where = f" in {shown(table, 200)}" if table else ""
        raise IllegalArgumentException(
            f"c{found[0][1:].rstrip('.')}{where}. It has expired, or never existed. "
            "The table's `.snapshots` lists those that are left, and a tag keeps one from expiring."
        ) from None
