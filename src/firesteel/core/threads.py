"""The one thread pool that runs kernels."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from firesteel.core.allocators import give_back
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.forks import freed_by_fork

T = TypeVar("T")
R = TypeVar("R")


class _Errand:
    """Work that one thread waits for, and others do. It is abandoned when the waiter leaves its `with`."""

    def __init__(self) -> None:
        self.is_abandoned = False
        self.stoppers: list[Callable[[], None]] = []

    def __enter__(self) -> "_Errand":
        return self

    def __exit__(self, *_: object) -> None:
        self.is_abandoned = True
        for stop in self.stoppers.copy():
            with suppress(Exception):  # What it stops may just have ended.
                stop()

    def run(self, function: Callable[..., R], *arguments: Any) -> R:
        _worker.errand = self
        try:
            stop_if_abandoned()
            give_back.follow()
            return function(*arguments)
        finally:
            del _worker.errand


class _Worker(threading.local):
    errand: _Errand | None = None


_worker = _Worker()


def thread_count() -> int:
    """`FIRESTEEL_THREADS`, or else the cores that this process may use."""
    if not (setting := os.environ.get("FIRESTEEL_THREADS")):
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise IllegalArgumentException(f"FIRESTEEL_THREADS is {shown(setting)}. Set it to 1 or more.")
    return int(setting)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, since threads do not survive a fork."""
    return ThreadPoolExecutor(threads, "firesteel", initializer=setattr, initargs=(_worker, "busy", True))


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads, in order, reading only a little ahead. Inside a worker it runs in place."""
    threads = thread_count()
    items = iter(items)
    head = list(islice(items, 2))
    if threads == 1 or len(head) < 2 or hasattr(_worker, "busy"):
        for item in chain(head, items):
            stop_if_abandoned()
            yield function(item)
        return
    pool = _pool(threads, os.getpid())
    running: deque[Future[R]] = deque()
    with _Errand() as errand:
        for item in chain(head, items):
            running.append(pool.submit(errand.run, function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def stop_if_abandoned() -> None:
    """Ctrl-C reaches only the main thread. Others stop here: before each kernel, and each item of a map."""
    if (errand := _worker.errand) and errand.is_abandoned:
        raise CancelledError


@contextmanager
def stopped_by(stop: Callable[[], None]) -> Iterator[None]:
    """For a call that another thread can end. The one that waited for this thread does so if it gives up."""
    stoppers = errand.stoppers if (errand := _worker.errand) else []
    stoppers.append(stop)
    try:
        stop_if_abandoned()
        yield
        stop_if_abandoned()
    finally:
        stoppers.remove(stop)


def interruptibly(function: Callable[..., R], *arguments: Any, is_long: bool = True) -> R:
    """A long call into compiled code, which the main thread only waits for. After Ctrl-C it ends unheeded."""
    if not is_long or threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    outcome: Future[R] = Future()

    def run() -> None:
        try:
            outcome.set_result(errand.run(function, *arguments))
        except BaseException as error:
            outcome.set_exception(error)

    with _Errand() as errand:
        threading.Thread(target=copy_context().run, args=[run], name="firesteel-call").start()
        return outcome.result()


def without_overflow(items: Callable[[], Iterable[T]]) -> Iterator[T]:
    """The items, from a new thread if this one's stack is half used, so that generators nest to any depth."""
    try:
        sys._getframe(sys.getrecursionlimit() // 2)
    except ValueError:
        return iter(items())
    return _from_new_thread(items, vars(_worker).copy())


def _from_new_thread(items: Callable[[], Iterable[T]], marks: dict[str, Any]) -> Iterator[T]:
    with ThreadPoolExecutor(1, "firesteel", initializer=lambda: vars(_worker).update(marks)) as thread:
        rest = thread.submit(lambda: iter(items())).result()
        while some := thread.submit(list, islice(rest, 1)).result():
            yield some.pop()


def brief_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`map` for calls of about a millisecond. The caller works too, and waits for no thread to wake."""
    threads, waiting, results = thread_count(), deque(enumerate(items)), {}

    def work() -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            results[index] = function(item)

    others = 0 if hasattr(_worker, "busy") else min(threads, len(items)) - 1
    helpers = [_pool(threads, os.getpid()).submit(work) for _ in range(others)]
    try:
        work()
    finally:
        waiting.clear()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(items))]


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


_blas_lock = freed_by_fork(threading.Lock())
_blas_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from competing with our threads, and its sums from depending on the core count."""
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_limits.pop():
                limit.restore_original_limits()
