"""Each column's mean, lower median or least mode, passing over NaN."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.counting import Counts, encode
from firesteel.algorithms.slot_quantiles import Sample, quantiles
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset, Survey
from firesteel.core.groups import Dense
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix

Columns = list[Array]


def typical_values(
    strategy: str, data: Callable[[], Dataset[Columns]]
) -> tuple[Survey[Columns, Any], Callable[[Any], Any]]:
    """A first pass, and what makes the answers of its summary. A column without an answer gets NaN."""
    if strategy == "mean":
        return Survey(lambda columns: np.array(list(map(_sum_and_count, columns))), np.add), _means
    if strategy == "median":
        survey = Survey[Columns, Sample](lambda columns: Sample.of(_matrix(columns)), Sample.merge)
        return survey, lambda sample: quantiles(data().map(_matrix), sample, [0.5])[:, 0]
    counting = Survey[Columns, list[Counts]](
        lambda columns: [Counts.of(*encode(pa.array(column + 0.0))) for column in columns],
        lambda left, right: list(map(Counts.merge, left, right)),
    )
    return counting, lambda found: list(map(_mode, found))


def _matrix(columns: Columns) -> Matrix:
    return Matrix(len(columns[0]), (Dense(columns),))


def _means(sums: Array) -> list[float]:
    return [total / count if count else np.nan for total, count in sums]


def _mode(counts: Counts) -> float:
    found, totals = counts.totals()
    present = ~np.isnan(values := found.to_numpy())
    return values[present & (totals == totals[present].max())].min() if present.any() else np.nan


@kernel(fastmath={"reassoc"})
def _sum_and_count(values: Array) -> tuple[float, float]:
    total = count = 0.0
    for row in range(len(values)):
        present = not np.isnan(values[row])
        total += values[row] if present else 0.0
        count += 1.0 if present else 0.0
    return total, count
