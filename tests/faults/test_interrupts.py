"""Ctrl-C ends work that would otherwise never end, on every thread, and the session works afterwards.

`python -m benchmarks interrupts` measures how soon.
"""

import signal
import threading
from concurrent.futures import CancelledError
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pytest
from numba.core import event

from firesteel.algorithms.trees import grow
from firesteel.core.jit import kernel
from firesteel.core.threads import interruptibly, parallel_map
from firesteel.ml.feature import VectorAssembler
from firesteel.ml.regression import DecisionTreeRegressor
from firesteel.sql.plan import duck

ENDLESS = "SELECT sum(hash(i)) FROM range(1000000000000000) AS numbers(i)"
PATIENCE = 120


def press():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@contextmanager
def interrupted():
    """A job in the background of a shell starts with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_query_ends_on_every_thread(session, monkeypatch, threads):
    monkeypatch.setenv("FIRESTEEL_THREADS", str(threads))
    ended = threading.Semaphore(0)
    started = threading.Barrier(threads, threading.Timer(0.5, press).start)

    def query(_):
        try:
            with duck.connection(1, "a query") as connection:
                started.wait(PATIENCE)
                connection.sql(ENDLESS).to_arrow_table()
        finally:
            ended.release()

    with interrupted():
        list(parallel_map(query, range(threads)))
    assert all(ended.acquire(timeout=PATIENCE) for _ in range(threads))
    assert session.range(5).groupBy().sum().first()[0] == 10


@kernel
def _step(number):
    return number + 1


def test_an_abandoned_thread_stops_at_its_next_kernel():
    ended = threading.Event()

    def count():
        number = _step(0)
        press()
        with pytest.raises(CancelledError):
            while True:
                number = _step(number)
        ended.set()

    with interrupted():
        interruptibly(count)
    assert ended.wait(PATIENCE)


def test_the_caller_does_not_wait_for_the_compiler(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    heard, waits = threading.Event(), []
    fresh = kernel(_step.py_func)

    class Slow(event.Listener):
        def on_start(self, _):
            if not waits:
                press()
                waits.append(heard.wait(PATIENCE))

        def on_end(self, _):
            pass

    with event.install_listener("numba:compile", Slow()):
        with interrupted():
            fresh(1)
        heard.set()
        assert fresh(1) == 2 and waits == [True]


def test_a_tree_stops_growing_and_the_next_fit_is_whole(monkeypatch):
    numbers = np.arange(32.0)
    table = VectorAssembler(inputCols=["x"], outputCol="features").transform(
        pa.table({"x": numbers, "label": numbers})
    )
    whole, heard, ended, sizes = grow._grow.dispatcher(), threading.Event(), threading.Event(), []

    def held(*arguments):
        press()
        heard.wait(PATIENCE)
        sizes.append((result := whole(*arguments))[0])
        ended.set()
        return result

    with monkeypatch.context() as patch:
        patch.setattr(grow, "_MANY_ROWS", 0)
        patch.setattr(grow, "_grow", held)
        with interrupted():
            DecisionTreeRegressor().fit(table)
        heard.set()
        assert ended.wait(PATIENCE)
    assert sizes[0] < 63 == DecisionTreeRegressor().fit(table).numNodes
