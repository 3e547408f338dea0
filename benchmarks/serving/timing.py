"""Timing calls one by one, and printing the table."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

# A function, the arguments to call it with, and how to read class 1's probability from a result
Contender = tuple[Callable[[Any], Any], Sequence[Any], Callable[[Any], Any]]


def header(unit: str) -> None:
    print(
        f"| Work | Contender | Median {unit} | 99th percentile | Ratio | Held-out AUC |\n" + "|---" * 6 + "|"
    )


def latencies(function: Callable[[Any], Any], arguments: Sequence[Any], seconds: float) -> list[float]:
    """Of one call for each argument, or as many as there is time for."""
    times, clock = [], time.perf_counter
    deadline = clock() + seconds
    for argument in arguments:
        started = clock()
        function(argument)
        times.append((ended := clock()) - started)
        if ended > deadline:
            break
    return times


def race_rows(work: str, contenders: Mapping[str, Contender], labels: Sequence[float]) -> None:
    """In rounds, so that all meet the same noise. The first 500 rows warm up, and give the quality."""
    from sklearn.metrics import roc_auc_score

    scores = {
        name: [read(call(each)) for each in rows[:500]] for name, (call, rows, read) in contenders.items()
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(3):
        for name, (call, rows, _) in contenders.items():
            times[name] += latencies(call, rows, 0.5)
    report(work, times, 1e6, {name: roc_auc_score(labels[:500], each) for name, each in scores.items()})


def report(work: str, times: Mapping[str, Sequence[float]], unit: float, aucs: Mapping[str, float]) -> None:
    ours = np.median(next(iter(times.values())))
    for name, each in times.items():
        median, tail = np.percentile(each, [50, 99])
        quality = f"{aucs[name]:.3f}" if name in aucs else ""
        figures = f"{median * unit:,.2f} | {tail * unit:,.2f} | {median / ours:,.1f}x | {quality}"
        print(f"| {work} | {name} | {figures} |", flush=True)
