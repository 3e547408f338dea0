"""Power iteration clustering, on a generated graph and on the nearest neighbours among images of digits."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import generator
from firesteel.core.arrays import Array


def communities(rows: int) -> pa.Table:
    """A vertex has 60 edges, of which 98% stay within its community, which is its id modulo 3."""
    random, size = generator(), max(rows // 90, 10)
    sources, strays = random.integers(3 * size, size=rows), random.random(rows) < 0.02
    targets = 3 * random.integers(size, size=rows) + (sources + strays * random.integers(1, 3, rows)) % 3
    return pa.table({"src": sources, "dst": targets, "weight": random.uniform(0.5, 1.5, rows)})


@cache
def digits(rows: int) -> pa.Table:
    """Each image of a digit in scikit-learn, joined to its nearest ones."""
    from sklearn.datasets import load_digits
    from sklearn.neighbors import kneighbors_graph

    images = load_digits().data
    near = kneighbors_graph(images, -(-rows // len(images)), mode="distance").tocoo()
    ends = {"src": near.row.astype(np.int64), "dst": near.col.astype(np.int64)}
    return pa.table({**ends, "weight": np.exp(-np.square(near.data / 12))})[:rows]


def _digit(ids: Array) -> Array:
    from sklearn.datasets import load_digits

    return load_digits().target[ids]


def _agreement(truth: Callable[[Array], Array], ids: Array, labels: Array) -> str:
    from sklearn.metrics import normalized_mutual_info_score

    return f"NMI {normalized_mutual_info_score(truth(ids), labels):.3f}"


def scipy_steps(k: int, truth: Callable[[Array], Array], table: pa.Table) -> Job:
    """It takes the ids for positions. Unsorted entries are SciPy's fastest layout for so few products."""
    from sklearn.cluster import KMeans

    sources, targets, weights = (each.to_numpy() for each in table.columns)

    def job() -> Any:
        size = max(sources.max(), targets.max()) + 1
        edges = sparse.coo_matrix((weights, (sources, targets)), (size, size))
        back, values, last = edges.T, generator().normal(size=size), np.inf
        degrees = (edges @ np.ones(size) + back @ np.ones(size)).clip(1e-300)
        for _ in range(20):
            before, values = values, (edges @ values + back @ values) / degrees
            values /= np.abs(values).sum()
            if abs(last - (last := np.abs(values - before).sum())) <= max(1e-5 / size, 1e-8):
                break
        labels = KMeans(k, random_state=0).fit_predict(values[:, None] / values.std())
        return lambda: _agreement(truth, np.arange(size), labels)

    return job


def _race(name: str, table: Any, truth: Callable[[Array], Array], rows: int, k: int, **more: Any) -> Race:
    def quality(found: Any, _: Any) -> str:
        rows = found if isinstance(found, list) else [tuple(row.values()) for row in found.to_pylist()]
        return _agreement(truth, *np.array(rows).T)

    def make(ml: Any) -> Any:
        return ml.PowerIterationClustering(k=k, weightCol="weight").assignClusters

    peers = {"SciPy": partial(scipy_steps, k, truth)}
    return Race(name, table, rows, make, peers, quality=quality, spark_quality=quality, **more)


RACES = [
    _race("PowerIterationClustering", communities, lambda ids: ids % 3, 3_000_000, 3, spark_rows=3_000_000),
    _race("PowerIterationClustering, digits", digits, _digit, 900_000, 10),
    _race("PowerIterationClustering, digits, few edges", digits, _digit, 180_000, 10),
]
