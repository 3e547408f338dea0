"""Running Spark jobs: their names, their errors, and several at once."""

import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from firesteel.core.errors import FiresteelError, blame_calls, current_stage
from firesteel.core.refusals import refusal

T = TypeVar("T")
R = TypeVar("R")

_thread = threading.local()


class ExecutorError(FiresteelError):
    """Python code failed inside an executor. Spark's own exception is its `__cause__`."""


def context_of(session: Any) -> Any:
    """The SparkContext, or None with Connect."""
    return None if ".connect." in type(session).__module__ else session.sparkContext


def run_job(session: Any, title: str, action: Callable[[], R]) -> R:
    """Run a Spark action under a readable name, and shorten the error of a Python worker."""
    context = context_of(session)
    if context and threading.current_thread() is threading.main_thread():
        # PySpark's Ctrl-C handler cancels jobs through the main thread's connection, so that must be free.
        return concurrently(session, lambda each: run_job(session, title, each), [action], 1)[0]
    if getattr(_thread, "stop", None) and _thread.stop.is_set():
        raise CancelledError
    if context:
        users = context.getLocalProperty("spark.job.description")
        context.setJobDescription(f"{users + ' | ' if users else ''}Firesteel {current_stage()}: {title}")
    try:
        return action()
    except Exception as error:
        if short := refusal(error):
            raise short from error
        if isinstance(error, FiresteelError) or not (cause := _python_cause(str(error))):
            raise
        raise ExecutorError(f"{cause} (For the executor's trace, set FIRESTEEL_TRACEBACK=1.)") from error
    finally:
        if context:
            context.setLocalProperty("spark.job.description", users)


def _python_cause(message: str) -> str | None:
    found = re.findall(r"Traceback \(most recent call last\):\n(?:\s+.*\n)+?(\S.*)", message)
    return re.sub(r"^firesteel\.[\w.]+: ", "", found[-1])[:600] if found else None


def concurrently(session: Any, function: Callable[[T], R], items: Sequence[T], limit: int) -> list[R]:
    """`map` on at most `limit` threads, each running one job at a time. After an error, no new job starts."""
    stop, stage, context = threading.Event(), current_stage(), context_of(session)
    # The user's job group and scheduler pool belong to the calling thread.
    inherited: Any = context._jsc.sc().getLocalProperties().clone() if context else None

    def run(item: T) -> R:
        _thread.stop = stop
        if context:
            context._jsc.sc().setLocalProperties(inherited.clone())
        return blame_calls(stage, function)(item)

    with ThreadPoolExecutor(limit, "firesteel-jobs") as pool:
        try:
            futures = [pool.submit(run, item) for item in items]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
            return [future.result() for future in futures]
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
