"""Tables for naive Bayes, isotonic regression, the support vector classifier, survival and OneVsRest."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.stages.shapes import either, generator
from benchmarks.tables import FLIGHTS
from firesteel.core.groups import Dense, OneHot, Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow

WORDS, WORDS_PER_ROW = either(1 << 16, 50_000), either(40, 27)
WIDTH = either(20, 13)


def _table(features: Matrix, **columns: Any) -> pa.Table:
    return pa.table({"features": matrix_to_arrow(features), **{k: v * 1.0 for k, v in columns.items()}})


def _correlated(rows: int, width: int, outputs: int) -> tuple[Matrix, Any, np.random.Generator]:
    """Features on different scales, and linear signals of about unit size."""
    random = generator()
    directions, scales = random.normal(size=(width, outputs)) / width**0.5, random.lognormal(size=width)
    cells = random.normal(size=(rows, width)) + 0.5 * random.normal(size=(rows, 1))
    return Matrix.from_dense(cells * scales), cells @ directions, random


def classes(rows: int, count: int = 2, width: int = WIDTH) -> pa.Table:
    features, signal, random = _correlated(rows, width, count)
    return _table(features, label=(2 * signal + random.gumbel(size=signal.shape)).argmax(axis=1))


def lifetimes(rows: int) -> pa.Table:
    features, signal, random = _correlated(rows, WIDTH, 1)
    times, ends = np.exp(3 + signal[:, 0]) * random.weibull(1.5, rows), random.exponential(60, rows)
    return _table(features, label=np.minimum(times, ends), censor=times <= ends)


def scores(rows: int) -> pa.Table:
    """A classifier's scores, to be calibrated."""
    random = generator()
    values = random.normal(size=rows)
    return pa.table({"features": values, "label": (values + random.logistic(size=rows) > 0) * 1.0})


def documents(rows: int, count: int = 20) -> pa.Table:
    """Counts of words with a long tail. A tenth of them depend on the class."""
    from scipy.sparse import csr_matrix

    random, size = generator(), rows * WORDS_PER_ROW
    labels, words = random.integers(count, size=rows), (WORDS * random.random(size) ** 4).astype(np.int32)
    words += (random.random(size) < 0.1) * labels.repeat(WORDS_PER_ROW).astype(np.int32)
    counts = csr_matrix((np.ones(size), words % WORDS, np.arange(rows + 1) * WORDS_PER_ROW), (rows, WORDS))
    counts.sum_duplicates()
    entries = Sparse(counts.indptr.astype(np.int64), counts.indices, counts.data, WORDS)
    return _table(Matrix(rows, (entries,), layout="sparse"), label=labels)


def _flights(rows: int) -> pd.DataFrame:
    frame = pd.read_parquet(FLIGHTS).dropna(subset="arrival_delay")
    return frame.sample(rows, replace=rows > len(frame), random_state=0)


def _encoded(frame: pd.DataFrame, categories: list[str], numbers: list[str]) -> Matrix:
    """As after StringIndexer and OneHotEncoder, the rarest category of each column has no slot."""
    groups: list[Any] = []
    for name in categories:
        values = frame[name].value_counts().index
        groups.append(OneHot(values.get_indexer(frame[name]).astype(np.int32), len(values) - 1))
    groups += [Dense([frame[name].to_numpy(float)]) for name in numbers]
    return Matrix(len(frame), tuple(groups), layout="sparse")


def late_flights(rows: int) -> pa.Table:
    """Later than the median flight."""
    frame = _flights(rows)
    features = _encoded(frame, ["carrier", "origin", "dest"], ["distance_km", "hour", "weekday"])
    return _table(features, label=frame["arrival_delay"].to_numpy() > -5)


def carriers(rows: int) -> pa.Table:
    frame = _flights(rows)
    features = _encoded(frame, ["origin", "dest", "weekday", "month"], [])
    return _table(features, label=pd.factorize(frame["carrier"])[0])


def delays(rows: int) -> pa.Table:
    frame = _flights(rows)
    return pa.table(
        {"features": frame["hour"].to_numpy(float), "label": frame["arrival_delay"].to_numpy(float)}
    )


def waits(rows: int) -> pa.Table:
    """Minutes until a flight lands, counted from 90 before it is due. The watch ends after 150."""
    frame = _flights(rows)
    minutes = frame["arrival_delay"].to_numpy() + 90
    features = _encoded(frame, ["carrier", "origin"], ["distance_km", "hour", "weekday"])
    return _table(features, label=np.minimum(minutes, 150), censor=minutes <= 150)
