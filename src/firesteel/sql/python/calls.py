"""What every call of a user's function needs: a copy of it, its turn, and a report of its failure."""

import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from firesteel.core.errors import AnalysisException, FiresteelError, IllegalArgumentException, shown
from firesteel.core.forks import freed_by_fork
from firesteel.sql.copies import Frozen
from firesteel.sql.types import simple_name
from firesteel.sql.values.writing import Misfit

_turn = freed_by_fork(threading.RLock())
_caller = threading.local()


class PythonException(FiresteelError):
    """A user's function raised an exception, which is this one's cause."""


@contextmanager
def one_at_a_time(name: str) -> Iterator[None]:
    """Spark gives each task a process, so UDFs and the libraries that they share need not suit threads."""
    with _turn:
        outer, _caller.name = getattr(_caller, "name", None), name
        try:
            yield
        finally:
            _caller.name = outer


def refuse_inside_udf() -> None:
    """An action would wait for threads that are waiting for the UDF to end."""
    if name := getattr(_caller, "name", None):
        raise AnalysisException(
            f"the UDF {shown(name)} runs a DataFrame action. Collect those rows beforehand, or use a join."
        )


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def snapshot(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with the values that its variables have now, since it runs later, maybe after a loop."""
    return Frozen(function).copy()


def failure(name: str, error: Exception, given: str = "") -> PythonException:
    lines = traceback.TracebackException.from_exception(error)
    own = [frame for frame in lines.stack if not frame.filename.startswith(__file__.removesuffix("calls.py"))]
    lines.stack = traceback.StackSummary.from_list(own)
    return PythonException(f"the UDF {shown(name)} failed{given}:\n{''.join(lines.format()).rstrip()}")


@contextmanager
def calling(name: str) -> Iterator[None]:
    try:
        yield
    except FiresteelError:
        raise
    except Exception as error:
        raise failure(name, error) from error


@contextmanager
def returning(name: str, kind: pa.DataType) -> Iterator[None]:
    try:
        yield
    except Misfit as misfit:
        raise IllegalArgumentException(
            f"the UDF {shown(name)} returned {shown(misfit.args[0])}, which {simple_name(kind)} cannot hold. "
            "Convert the value, return None, or change the return type."
        ) from None
