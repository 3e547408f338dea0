"""The peers of the races in `statistics`."""

from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.stages import Job
from benchmarks.stages.statistics_tables import CLASSES, KEPT, WIDTH
from firesteel.core.arrays import Array
from firesteel.core.vector_columns import matrix_from_arrow


def _array(table: pa.Table, name: str) -> Any:
    from scipy.sparse import csr_array

    column = table[name].combine_chunks()
    if pa.types.is_list(column.type):
        return column.flatten().to_numpy().reshape(len(column), -1)
    if not pa.types.is_struct(column.type):
        return column.to_numpy()
    if (matrix := matrix_from_arrow(column, name)).is_dense:
        return matrix.to_dense()
    rows = matrix.to_sparse()
    return csr_array((rows.values, rows.indices, rows.starts.astype(np.int32)), (matrix.rows, matrix.width))


def on(work: Callable[..., Any], *names: str) -> Callable[[pa.Table], Job]:
    """A peer that is given these columns as NumPy or SciPy arrays."""
    return lambda table: partial(work, *(_array(table, name) for name in names or ("features", "label")))


def on_polars(work: Callable[[Any, Any], Any], name: str | None = None) -> Callable[[pa.Table], Job]:
    """A peer that is given the module and the table or, if one is named, a vector column's slots."""

    def prepare(table: pa.Table) -> Job:
        import polars

        frame = (
            polars.from_numpy(np.asfortranarray(_array(table, name))) if name else polars.from_arrow(table)
        )
        return partial(work, polars, frame)

    return prepare


def late(path: str, **settings: Any) -> Callable[..., Any]:
    """A peer library's function, imported when the race is run."""
    module, _, name = path.rpartition(".")
    return lambda *given: getattr(import_module(module), name)(*given, **settings)


def sklearn_best(score: str, x: Any, y: Array) -> Any:
    from sklearn import feature_selection

    return feature_selection.SelectKBest(getattr(feature_selection, score), k=KEPT).fit_transform(x, y)


def numpy_best(score: Callable[[Any, Array], Array], x: Any, y: Array) -> Any:
    kept = np.sort(np.argsort(-score(x, y))[:KEPT])
    return x.take(kept, axis=1) if isinstance(x, np.ndarray) else x[:, kept]


def _chi_square(tables: Array) -> Array:
    """From counts by slot, value and label."""
    expected = tables.sum(axis=2, keepdims=True) * tables.sum(axis=1, keepdims=True) / tables[0].sum()
    return (np.square(tables - expected) / np.maximum(expected, 1e-300)).sum(axis=(1, 2))


def numpy_chi_square(x: Array, y: Array) -> Array:
    cells = (x.astype(np.intp) + np.arange(WIDTH) * 8) * CLASSES + y.astype(np.intp)[:, None]
    return _chi_square(np.bincount(cells.ravel(), minlength=WIDTH * 8 * CLASSES).reshape(WIDTH, 8, CLASSES))


def scipy_word_chi_square(x: Any, y: Array) -> Array:
    members = np.eye(CLASSES)[y.astype(np.intp)]
    present = x.T @ members
    return _chi_square(np.stack([present, members.sum(axis=0) - present], axis=1))


def numpy_anova(x: Array, y: Array) -> Array:
    members = np.eye(CLASSES)[y.astype(np.intp)]
    sums = members.T @ x
    of_mean = sums.sum(axis=0) ** 2 / len(x)
    return ((sums**2).T @ (1 / members.sum(axis=0)) - of_mean) / (np.einsum("ij,ij->j", x, x) - of_mean)


def numpy_regression(x: Array, y: Array) -> Array:
    sums, products = np.array([np.ones(len(y)), y - y.mean()]) @ x
    return products**2 / (np.einsum("ij,ij->j", x, x) - sums**2 / len(x))


def numpy_variance(x: Array) -> Array:
    variances = np.einsum("ij,ij->j", x, x) / len(x) - np.square(np.ones(len(x)) @ x / len(x))
    return x.take(np.flatnonzero(variances > 3), axis=1)


def sklearn_variance(x: Array) -> Array:
    return late("sklearn.feature_selection.VarianceThreshold", threshold=3)().fit_transform(x)


def numpy_pca(x: Array) -> Array:
    sums = np.ones(len(x)) @ x
    return x @ np.linalg.eigh(x.T @ x - np.outer(sums, sums) / len(x))[1][:, -KEPT:].copy()


def sklearn_pca(x: Array) -> Array:
    return late("sklearn.decomposition.PCA", svd_solver="covariance_eigh")(KEPT).fit_transform(x)


def numpy_silhouette(x: Array, y: Array) -> float:
    """scikit-learn compares every pair of rows, and would take hours."""
    own, lengths = (np.arange(len(x)), y.astype(np.intp)), np.einsum("ij,ij->i", x, x)
    members = np.eye(CLASSES)[own[1]]
    sizes = members.sum(axis=0)
    distances = x @ (-2 * (members.T @ x).T / sizes) + lengths @ members / sizes + lengths[:, None]
    inside, distances[own] = distances[own] * (sizes / (sizes - 1))[own[1]], np.inf
    outside = distances.min(axis=1)
    return float(np.mean((outside - inside) / np.maximum(inside, outside)))


def numpy_auc(score: Array, y: Array) -> float:
    positives, negatives = np.sort(score[y > 0]), np.sort(score[y <= 0])
    beaten = (
        np.searchsorted(negatives, positives).sum() + np.searchsorted(negatives, positives, "right").sum()
    )
    return beaten / 2 / len(positives) / len(negatives)


def numpy_f1(y: Array, guess: Array) -> float:
    table = np.bincount((y * 4 + guess).astype(np.intp), minlength=16).reshape(4, 4)
    return np.average(
        2 * table.diagonal() / (table.sum(axis=0) + table.sum(axis=1)), weights=table.sum(axis=1)
    )


def numpy_rmse(y: Array, guess: Array) -> float:
    return np.sqrt((errors := y - guess) @ errors / len(y))


def hit_marks(ranked: Array, wanted: Array) -> Array:
    return reduce(np.logical_or, (ranked == column[:, None] for column in wanted.T))


def numpy_average_precision(ranked: Array, wanted: Array) -> float:
    hits = hit_marks(ranked, wanted)
    return float((hits.cumsum(axis=1) * hits).sum(axis=0) @ (1 / np.arange(1, 11)) / wanted.size)


def polars_set_f1(pl: Any, frame: Any) -> float:
    predicted, wanted = pl.col("prediction").list, pl.col("label").list
    hits = predicted.set_intersection("label").list.len()
    return frame.select((2 * hits / (predicted.len() + wanted.len())).mean()).item()
