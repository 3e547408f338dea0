"""How near each hot kernel comes to what one core can do. It is timed inside a real fit."""

import inspect
import os
import time
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from benchmarks import jobs
from benchmarks.stages import Library, races
from benchmarks.tables import TABLES
from firesteel.algorithms.clustering.nearest_kernels import screen_dense
from firesteel.algorithms.linear.kernels import code_pairs, code_sums, dense_code_pairs
from firesteel.algorithms.trees.boosting.shard import _fill
from firesteel.algorithms.trees.grow import _grow
from firesteel.core.columns import dense_product, dense_sums
from firesteel.core.jit import Kernel, kernel
from firesteel.core.threads import one_blas_thread

READS, ADDS, PRODUCTS = "bytes read from memory", "scattered additions", "float32 operations"


class Case(NamedTuple):
    job: str
    kernel: Kernel
    unit: str
    work: Callable[[Any], int]  # in one call, from its arguments


def _rows_of_batch(call: Any) -> int:
    return int(np.diff(call.spans[call.batch["node"]]).sum())


CASES = [
    Case("logistic/wide", dense_product, READS, lambda call: 8 * len(call.starts) * len(call.out)),
    Case("logistic/wide", dense_sums, READS, lambda call: 8 * len(call.starts) * len(call.slopes)),
    Case("logistic/flights", code_sums, ADDS, lambda call: 2 * call.codes.size),
    Case("logistic/flights", code_pairs, ADDS, lambda call: call.codes.size * (len(call.codes) - 1) // 2),
    Case("logistic/flights", dense_code_pairs, ADDS, lambda call: len(call.starts) * call.codes.size),
    Case("forest/wide", _grow, ADDS, lambda c: len(c.all_rows) * c.rules.max_depth * c.rules.picks),
    Case("forest/flights", _grow, ADDS, lambda c: len(c.all_rows) * c.rules.max_depth * c.rules.picks),
    Case("GBTClassifier-wide", _fill, ADDS, lambda call: 2 * _rows_of_batch(call) * call.rules.picks),
    Case("KMeans-wide", screen_dense, PRODUCTS, lambda call: 2 * call.cells.size * len(call.centres)),
]


@kernel
def _scatter(places: np.ndarray, sums: np.ndarray, times: int) -> None:
    for _ in range(times):
        for index in range(len(places)):
            sums[places[index]] += 1.0


def _rate(work: float, job: Callable[[], Any]) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return work / min(times)


def limits() -> dict[str, float]:
    """BLAS on 512 MB, additions at random places of the first-level cache, and BLAS's matrix product."""
    values, square = np.ones((1 << 14, 1 << 12)), np.ones((2000, 2000), np.float32)
    places = np.random.default_rng(0).integers(2048, size=4096).astype(np.uint32)
    return {
        READS: _rate(values.nbytes, partial(np.matmul, values, values[0])),
        ADDS: _rate(10_000 * len(places), partial(_scatter, places, np.zeros(2048), 10_000)),
        PRODUCTS: _rate(2 * len(square) ** 3, partial(np.matmul, square, square.copy())),
    }


def _job(name: str) -> Callable[[], Any]:
    if race := races().get(name):
        return partial(race.make(Library("firesteel")).fit, race.table(race.rows))
    work, table = name.split("/")[0], TABLES[name.split("/")[1]]()
    return partial(jobs.estimator("firesteel", work, table).fit, table.train)


def _measured(case: Case) -> tuple[float, float]:
    """The kernel's work in a second, and its share of the fit's time."""
    job, plain, names = _job(case.job), Kernel.__call__, inspect.signature(case.kernel.py_func).parameters
    calls = []

    def timed(self: Kernel, *arguments: Any) -> Any:
        if self is not case.kernel:
            return plain(self, *arguments)
        work, started = case.work(SimpleNamespace(**dict(zip(names, arguments)))), time.perf_counter()
        result = plain(self, *arguments)
        calls.append((work, time.perf_counter() - started))
        return result

    job()
    with mock.patch.object(Kernel, "__call__", timed):
        fits_a_second = _rate(1, job)
    work, seconds = map(sum, zip(*calls))
    return work / seconds, seconds / 5 * fits_a_second


def main() -> None:
    os.environ |= {"FIRESTEEL_THREADS": "1", "FIRESTEEL_PROGRESS": "0"}
    print("| Fit | Kernel | Share of the fit | Work | Billions a second | The core's limit | Reached |")
    print("|---" * 7 + "|")
    with one_blas_thread():
        most = limits()
        for case in CASES:
            (rate, share), limit = _measured(case), most[case.unit]
            figures = f"{share:.0%} | {case.unit} | {rate / 1e9:.1f} | {limit / 1e9:.1f} | {rate / limit:.0%}"
            print(f"| {case.job} | `{case.kernel.py_func.__name__}` | {figures} |", flush=True)
