"""KMeans, BisectingKMeans and GaussianMixture. A fit's start is part of its time, for peers too."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.stages import Fitted, Job, Race
from benchmarks.stages.shapes import either, generator
from benchmarks.tables import FLIGHTS
from firesteel.core.groups import OneHot, Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow

ITERATIONS, WIDTH, GROUPS = 20, either(20, 13), either(50, 35)

Peer = Callable[[pa.Table], Job]


def _table(matrix: Matrix) -> pa.Table:
    return pa.table({"features": matrix_to_arrow(matrix)})


def blobs(rows: int, width: int = WIDTH, groups: int = GROUPS, apart: float = 1.0) -> pa.Table:
    """Groups that overlap, so that 20 iterations do not converge."""
    random = generator()
    cells = random.normal(0, apart, (groups, width))[random.integers(groups, size=rows)]
    return _table(Matrix.from_dense(cells + random.normal(size=(rows, width))))


def _sample(frame: pd.DataFrame, rows: int) -> pd.DataFrame:
    """The first flights share their month, which leaves nothing to standardise."""
    return either(frame, frame.take(generator().permutation(len(frame))))[:rows]


def flights(rows: int) -> pa.Table:
    """Their numeric columns, standardised."""
    cells = _sample(pd.read_parquet(FLIGHTS).select_dtypes("number").dropna(), rows).to_numpy(float)
    return _table(_standardised(cells))


def one_hot_flights(rows: int) -> pa.Table:
    """With the carrier, origin and destination too."""
    frame = _sample(pd.read_parquet(FLIGHTS).dropna(), rows)
    numbers = frame.select_dtypes("number").to_numpy(float)
    coded = (pd.factorize(frame[name]) for name in ("carrier", "origin", "dest"))
    hot = tuple(OneHot(codes.astype(np.int32), len(names)) for codes, names in coded)
    return _table(Matrix.side_by_side([_standardised(numbers), Matrix(len(frame), hot)]))


def _standardised(cells: Any) -> Matrix:
    return Matrix.from_dense(np.ascontiguousarray((cells - cells.mean(axis=0)) / cells.std(axis=0)))


@cache
def _passages() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    library = Path(np.__file__).parents[1]
    files = sorted(file for name in ("scipy", "sklearn", "pandas") for file in (library / name).rglob("*.py"))
    texts = (part for file in files for part in file.read_text("utf-8").split("\n\n") if len(part) > 200)
    found = TfidfVectorizer(min_df=5).fit_transform(texts)
    found.sort_indices()
    return found


def passages(rows: int) -> pa.Table:
    """TF-IDF vectors of paragraphs from the source of SciPy, scikit-learn and pandas."""
    found = _passages()[:rows]
    group = Sparse(found.indptr.astype(np.int64), found.indices.astype(np.int32), found.data, found.shape[1])
    return _table(Matrix(found.shape[0], (group,), layout="sparse"))


def _cells(table: pa.Table, kind: type) -> Any:
    from scipy.sparse import csr_matrix

    matrix = matrix_from_arrow(table["features"].combine_chunks(), "features")
    if matrix.is_dense:
        return matrix.to_dense().astype(kind)
    return csr_matrix(matrix.to_sparse().entries[::-1], (matrix.rows, matrix.width), kind, copy=True)


def _cost(total: float, rows: int) -> str:
    return f"cost {total / rows:.5g} a row"


def _likelihood(total: float, rows: int) -> str:
    return f"log-likelihood {total / rows:.5g} a row"


def scikit_learn(name: str, k: int, **settings: Any) -> Peer:
    """In float32, which is its faster form. Its own cost would be summed in float32 too."""

    def prepare(table: pa.Table) -> Job:
        from sklearn import cluster

        cells, stage = (
            _cells(table, np.float32),
            getattr(cluster, name)(k, max_iter=ITERATIONS, random_state=0, **settings),
        )

        def fit() -> Any:
            model = stage.fit(cells)
            return Fitted(
                lambda: _cost(_exact_cost(table, model.cluster_centers_, model.labels_), len(table)),
                lambda: model.predict(cells),
            )

        return fit

    return prepare


def faiss(k: int) -> Peer:
    """On all rows. By default it would look at only 256 for each centre."""

    def prepare(table: pa.Table) -> Job:
        import faiss

        cells = _cells(table, np.float32)

        def fit() -> Any:
            model = faiss.Kmeans(
                cells.shape[1],
                k,
                niter=ITERATIONS,
                max_points_per_centroid=len(cells),
                min_points_per_centroid=1,
            )
            model.train(cells)
            return Fitted(
                lambda: _cost(_exact_cost(table, model.centroids, model.assign(cells)[1]), len(table)),
                lambda: model.assign(cells),
            )

        return fit

    return prepare


def _exact_cost(table: pa.Table, centres: Any, labels: Any) -> float:
    cells, centres = _cells(table, np.float64), centres.astype(np.float64)
    values = cells.ravel() if isinstance(cells, np.ndarray) else cells.data
    products = sum((cells[labels == label] @ centre).sum() for label, centre in enumerate(centres))
    return values @ values - 2 * products + (centres**2).sum(axis=1)[labels].sum()


def scikit_learn_mixture(k: int) -> Peer:
    """With Spark's rule for stopping, which is on the sum over the rows and not on their mean."""

    def prepare(table: pa.Table) -> Job:
        from sklearn.mixture import GaussianMixture

        cells = _cells(table, np.float64)

        def fit() -> Any:
            model = GaussianMixture(k, tol=0.01 / len(cells), max_iter=ITERATIONS, random_state=0).fit(cells)
            return Fitted(lambda: _likelihood(model.score(cells), 1), lambda: model.predict_proba(cells))

        return fit

    return prepare


def _race(
    name: str, shape: str, table: Callable[[int], pa.Table], rows: int, k: int, spark_rows: int = 0
) -> Race:
    def quality(model: Any, frame: Any) -> str:
        count = sum(model.summary.clusterSizes)
        if name == "GaussianMixture":
            return _likelihood(model.summary.logLikelihood, count)
        return _cost(model.summary.trainingCost, count)

    if name == "GaussianMixture":
        peers = {"scikit-learn": scikit_learn_mixture(k)}
    else:
        peers = {"scikit-learn": scikit_learn(name, k)}
    if name == "KMeans":
        peers["scikit-learn (random start)"] = scikit_learn(name, k, init="random", n_init=1)
        peers |= {} if table in (passages, one_hot_flights) else {"faiss": faiss(k)}

    def make(ml: Any) -> Any:
        return getattr(ml, name)(k=k, maxIter=ITERATIONS, seed=0)

    return Race(f"{name}-{shape}", table, rows, make, peers, spark_rows, quality, True, quality)


RACES = [
    _race("KMeans", "blobs", blobs, 1_000_000, 50, 3_000_000),
    _race("KMeans", "flights", flights, 320_000, 50),
    _race("KMeans", "one-hot", one_hot_flights, 320_000, 50),
    _race("KMeans", "wide", lambda rows: blobs(rows, either(384, 300), 100, 0.2), 60_000, 100),
    _race("KMeans", "text", passages, 40_000, 30),
    _race("BisectingKMeans", "blobs", blobs, 1_000_000, 16, 3_000_000),
    _race("BisectingKMeans", "flights", flights, 320_000, 16),
    _race("GaussianMixture", "blobs", lambda rows: blobs(rows, either(10, 7), 5), 100_000, 5, 3_000_000),
    _race("GaussianMixture", "flights", flights, 100_000, 6),
]
