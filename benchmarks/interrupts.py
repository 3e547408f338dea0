"""How long each fit can be deaf to Ctrl-C: `python -m benchmarks interrupts[/NAME,NAME] [--scale 10]`.

A timer signals the process all the time. The longest gap between two runs of its handler is the longest that
an interrupt would wait. A worker's longest gap between two checks is how long it would work on after one.
"""

import os
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numba.core.compiler_lock import global_compiler_lock

from benchmarks.stages import Library, Race, races
from benchmarks.stages.clusters import blobs
from firesteel.core import threads

Stretch = tuple[float, str]


def _place(frame: Any) -> str:
    while frame and (
        "firesteel" not in (path := frame.f_code.co_filename) or path.endswith(("jit.py", "threads.py"))
    ):
        frame = frame.f_back
    return f"{path.rpartition('firesteel/')[2]}:{frame.f_lineno}" if frame else ""


class _Watched(threads._Worker):
    longest: Stretch = (0, "")
    _event: Any = None

    def _check(self) -> Any:
        if self._event:
            if (gap := time.thread_time() - self._last) > _Watched.longest[0]:
                _Watched.longest = gap, _place(sys._getframe()) or self._before
            self._before = _place(sys._getframe())
        self._last = time.thread_time()
        return self._event

    def _mark(self, event: Any = None) -> None:
        self._check()
        self._event, self._before = event, ""

    errand = property(_check, _mark, _mark)


def _is_compiling() -> bool:
    if is_free := global_compiler_lock._lock.acquire(blocking=False):
        global_compiler_lock._lock.release()
    return not is_free


def stretches(work: Callable[[], Any], seconds: float) -> tuple[Stretch, Stretch]:
    """Of the main thread and of workers. Work is interrupted after so many CPU seconds, compiling aside."""
    _, start = last = time.perf_counter(), time.process_time()
    longest, _Watched.longest, is_stopped = (0.0, ""), (0, ""), False

    def heard(_: int, frame: Any) -> None:
        nonlocal start, last, longest, is_stopped
        now = time.perf_counter(), time.process_time()
        if (gap := min(now[0] - last[0], now[1] - last[1])) > longest[0]:  # A busy machine adds no CPU time.
            longest = gap, _place(frame)
        if not is_stopped:
            start += (now[1] - last[1]) * _is_compiling()
            last = now
            if is_stopped := now[1] - start > seconds:
                raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, heard)
    with suppress(KeyboardInterrupt):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
            work()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    is_stopped = True
    heard(0, None)  # The way out counts as one stretch.
    list(threads.parallel_map(time.sleep, [0.01] * threads.thread_count()))
    return longest, _Watched.longest


def _labelled(rows: int, width: int, classes: int = 2) -> pa.Table:
    labels = np.random.default_rng(0).integers(classes, size=rows).astype(float)
    return blobs(rows, width).append_column("label", pa.array(labels))


def _baskets(rows: int) -> pa.Table:
    chosen = np.random.default_rng(0).random((rows, 60)) < 0.5
    return pa.table({"items": [np.flatnonzero(row) for row in chosen]})


def _hard(name: str, shape: str, table: Callable[[int], pa.Table], rows: int, **settings: Any) -> Race:
    return Race(f"{name}, {shape}", table, rows, lambda ml: getattr(ml, name)(**settings))


def _calibrator(ml: Any) -> Any:
    return ml.ProbabilityCalibrator(classifier=ml.LogisticRegression())


_narrow, _wide = partial(_labelled, width=20), partial(_labelled, width=3000)
# Much work for each row, or much that does not depend on the rows.
HARD = [
    _hard("PCA", "3,000 features", _wide, 4000, k=1000, inputCol="features"),
    _hard("LinearRegression", "3,000 features", _wide, 4000),
    _hard("LinearRegression", "more features than rows", _wide, 1000),
    _hard("LinearRegression", "lasso of 3,000 features", _wide, 2000, regParam=1e-4, elasticNetParam=1.0),
    _hard("GeneralizedLinearRegression", "3,000 features", _wide, 4000, family="binomial", regParam=0.1),
    _hard("LogisticRegression", "200 classes", partial(_labelled, width=100, classes=200), 30_000),
    _hard("LinearSVC", "3,000 features", _wide, 4000),
    _hard("GaussianMixture", "600 features", partial(blobs, width=600), 10_000, k=10),
    _hard("KMeans", "5,000 centres", partial(blobs, width=100), 60_000, k=5000),
    _hard("RandomForestRegressor", "depth 30", _narrow, 300_000, maxDepth=30, featureSubsetStrategy="all"),
    _hard("DecisionTreeClassifier", "depth 30", _narrow, 1_000_000, maxDepth=30, maxBins=256),
    _hard("GBTRegressor", "depth 16", _narrow, 300_000, maxDepth=16),
    _hard("MultilayerPerceptronClassifier", "wide layers", _narrow, 30_000, layers=[20, 1000, 1000, 2]),
    _hard("FMClassifier", "200 factors", _wide, 4000, factorSize=200),
    _hard("FPGrowth", "dense baskets", _baskets, 30_000, minSupport=0.025),
    Race("ProbabilityCalibrator", _narrow, 500_000, _calibrator),
]


def _fits(names: list[str]) -> Iterator[tuple[Race, Any]]:
    """The first race of each estimator, or all that are asked for."""
    library, seen = Library("firesteel"), set()
    for race in [*races().values(), *HARD]:
        stage = race.make(library)
        last = type(stage.getStages()[-1] if hasattr(stage, "getStages") else stage)
        is_wanted = any(n in race.name for n in names) if names else last not in seen or race in HARD
        if hasattr(stage, "fit") and is_wanted:
            seen.add(last)
            yield race, stage


def main(pattern: str, scale: float, seconds: float) -> None:
    found = []
    os.environ["FIRESTEEL_PROGRESS"], threads._worker = "0", _Watched()
    warnings.simplefilter("ignore")
    for race, stage in _fits(pattern.split(",") if pattern else []):
        table = race.table(int(race.rows * scale))
        own, workers = stretches(partial(stage.fit, table), seconds)
        cells = [race.name, f"{len(table):,}", *(f"{gap:.2f} | `{place}`" for gap, place in (own, workers))]
        found.append((max(own[0], workers[0]), row := f"| {' | '.join(cells)} |"))
        print(row, file=sys.stderr)
    print(f"The 12 slowest to stop, of {len(found)} fits.\n")
    print("| Fit | Rows | Deaf for, s | Near | Workers go on for, s | Near |\n" + "|---" * 6 + "|")
    print("\n".join(row for _, row in sorted(found, reverse=True)[:12]))
