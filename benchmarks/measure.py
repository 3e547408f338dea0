"""Running one contender in a process of its own, so that its memory and its threads are its own."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import psutil

from firesteel.core.threads import thread_count

LONG_SECONDS = 20  # A first run this long is not repeated: warming up is lost in it.


@dataclass
class Result:
    seconds: float
    peak_bytes: int
    quality: str


def watch(command: Sequence[Any], settings: Mapping[str, str] = {}, cap: float = math.inf) -> Result:
    """The wall time, peak resident memory (children included) and last output line of a command.

    It is killed once that memory exceeds `cap` bytes.
    """
    threads = dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), str(thread_count())
    )
    spark = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        child = psutil.Popen(
            command, stdout=output, stderr=log, env={**os.environ, **threads, **spark, **settings}
        )
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [child, *child.children(recursive=True)]))
            if peak > cap:
                child.kill(), child.wait()
                raise subprocess.SubprocessError(f"{command} was killed at {peak >> 20} MB, over its cap.")
            with suppress(psutil.TimeoutExpired):
                child.wait(0.1 if cap == math.inf else 0.05)
        seconds = time.perf_counter() - started
        output.seek(0), log.seek(0)
        if child.returncode:
            raise subprocess.SubprocessError(f"{command} failed:\n{log.read()[-3000:]}")
        return Result(seconds, peak, "".join(output.read().splitlines()[-1:]))


def measure(contender: str, work: str, table: str) -> Result:
    result = watch([sys.executable, "-m", "benchmarks.measure", contender, work, table])
    seconds, quality = json.loads(result.quality)
    return Result(seconds, result.peak_bytes, quality)


def timed(function: Callable[[], Any], seconds: float = 3) -> tuple[float, Any]:
    """The median time of warm calls that take about `seconds` in all, and the last result."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 12 and sum(times[1:]) < seconds):
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
        if times[0] > LONG_SECONDS:
            return times[0], result
    return statistics.median(times[1:]), result


def _run(contender: str, work: str, name: str) -> None:
    from benchmarks.tables import TABLES

    module, function = contender.split(".")
    table = TABLES[name]()
    seconds, predict = timed(getattr(import_module(f"benchmarks.{module}"), function)(work, table))

    from sklearn.metrics import log_loss, roc_auc_score

    labels, scores = table.test["label"], predict()
    print(
        json.dumps([seconds, f"AUC {roc_auc_score(labels, scores):.4f}, loss {log_loss(labels, scores):.4f}"])
    )


if __name__ == "__main__":
    _run(*sys.argv[1:])
