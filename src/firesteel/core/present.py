"""The current time. A plan holds it as a constant, so whoever keeps a plan must know if it was read."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_readings: ContextVar[list[dt.datetime]] = ContextVar("readings")


def now() -> dt.datetime:
    _readings.get([]).append(moment := dt.datetime.now(dt.UTC))
    return moment


@contextmanager
def noting_readings(readings: list[dt.datetime]) -> Iterator[None]:
    token = _readings.set(readings)
    try:
        yield
    finally:
        _readings.reset(token)
