"""The truncated SVD, against peers that converge too. The quality shows how far each has."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.stages import Race
from benchmarks.stages.shapes import either, generator
from benchmarks.stages.statistics_peers import _array, on
from benchmarks.stages.statistics_tables import measurements
from benchmarks.tables import FLIGHTS
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow


def _counted(rows: Array, slots: Array, width: int) -> pa.Table:
    from scipy.sparse import csr_array

    cells = csr_array((np.ones(len(rows)), (rows, slots)), (rows.max() + 1, width))
    stored = Sparse(cells.indptr.astype(np.int64), cells.indices.astype(np.int32), cells.data, width)
    return pa.table({"features": matrix_to_arrow(Matrix(cells.shape[0], (stored,), layout="sparse"))})


def articles(rows: int) -> pa.Table:
    """Forty words each, of 20,000: half are common, and half come from one of 200 subjects."""
    random, width = generator(), 20_000
    words = (width ** random.random((rows, 40))).astype(int) - 1
    words[:, :20] += 100 * (200 * random.random((rows, 1)) ** 2).astype(int)
    return _counted(np.arange(rows).repeat(40), words.ravel() % width, width)


def signals(rows: int) -> pa.Table:
    """Sixty sources of falling strength, in the noise of hundreds of sensors."""
    random, width = generator(), either(600, 450)
    sources = random.normal(size=(rows, 60)) / np.arange(1, 61)
    cells = sources @ random.normal(size=(60, width)) + random.normal(size=(rows, width))
    return pa.table({"features": matrix_to_arrow(Matrix.from_dense(cells))})


def aircraft(rows: int) -> pa.Table:
    """How often each aircraft flew to each destination on each day."""
    flights = pd.read_parquet(FLIGHTS).dropna(subset="tail")
    slots = flights.groupby(["date", "dest"]).ngroup().to_numpy()
    return _counted(pd.factorize(flights["tail"])[0], slots, int(slots.max()) + 1)[:rows]


def _accuracy(cells: Any, values: Array, right: Array) -> str:
    residual = np.linalg.norm(cells.T @ (cells @ right) / values**2 - right, axis=0).max()
    return f"values sum to {values.sum():.10g}, residual {residual:.0e}"


def _ours(model: Any, table: pa.Table) -> str:
    return _accuracy(_array(table, "features"), model.singularValues.toArray(), model.components.toArray())


def svds(k: int, solver: str, cells: Any) -> Callable[[], str]:
    from scipy.sparse.linalg import svds

    tolerance = 1e-5 if solver == "arpack" else 1e-10  # ARPACK's is squared, to our own 1e-10.
    _, values, right = svds(
        cells, k, tol=tolerance, solver=solver, return_singular_vectors="vh", rng=generator()
    )
    return partial(_accuracy, cells, values, right.T)


def sklearn(k: int, cells: Any) -> Callable[[], str]:
    from sklearn.decomposition import TruncatedSVD

    model = TruncatedSVD(k, algorithm="arpack", tol=1e-5, random_state=0).fit(cells)
    return partial(_accuracy, cells, model.singular_values_, model.components_.T)


def _race(name: str, table: Any, rows: int, k: int) -> Race:
    peers = {f"SciPy {solver}": partial(svds, k, solver) for solver in ("arpack", "propack")}
    jobs = {
        name: on(work, "features") for name, work in {**peers, "scikit-learn": partial(sklearn, k)}.items()
    }
    return Race(
        name, table, rows, lambda ml: ml.SVD(k=k, inputCol="features"), jobs, quality=_ours, fit_only=True
    )


RACES = [
    _race("SVD", measurements, 300_000, 10),
    _race("SVD-wide", signals, 20_000, 20),
    _race("SVD-sparse", articles, 60_000, 50),
    _race("SVD-flights", aircraft, 4_043, 50),
]
