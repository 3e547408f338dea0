"""The tables and files behind any frame."""

import logging
from collections.abc import Callable
from typing import Any

from firesteel.core.history import IN_MEMORY, NOT_KNOWN, History
from firesteel.core.provenance import Source
from firesteel.core.sessions import is_connect


def sources_of(frame: Any) -> tuple[Source, ...]:
    """As an action would read them now. It reads no data and never raises."""
    return watch(frame)().sources()


def watch(frame: Any) -> Callable[[], History]:
    """Call it before the frame is read, and its result afterwards. None stands for a table in memory."""
    if frame is None or hasattr(type(frame), "_blocks"):
        past = IN_MEMORY if frame is None else frame._relation.past
        return lambda: past
    from firesteel.engine.past.spark_history import classic, connect

    engine = connect if is_connect(frame.sparkSession) else classic
    finish = _or_else(lambda: engine.watch(frame), lambda: NOT_KNOWN)
    return lambda: _or_else(finish, NOT_KNOWN)


def _or_else(action: Callable[[], Any], otherwise: Any) -> Any:
    """Spark's plans are no public interface. Only the error's class is logged: its text may quote a plan."""
    try:
        return action()
    except Exception as error:
        logging.getLogger("firesteel.provenance").debug("A plan was not read: %s", type(error).__name__)
        return otherwise
