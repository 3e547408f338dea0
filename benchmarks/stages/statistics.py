"""Statistics, selectors, PCA and evaluators."""

from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.stages import Job, Race
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow

WIDTH, CLASSES, KEPT, WORDS = 40, 5, 10, 1 << 16


def _vectors(values: Array) -> pa.Array:
    return matrix_to_arrow(Matrix.from_dense(values))


def measurements(rows: int) -> pa.Table:
    random = np.random.default_rng(0)
    labels = random.integers(CLASSES, size=rows).astype(float)
    values = random.normal(size=(rows, WIDTH)) + np.outer(labels, np.arange(WIDTH) / 400)
    return pa.table({"features": _vectors(values * np.linspace(2, 1, WIDTH)), "label": labels})


def categories(rows: int) -> pa.Table:
    random = np.random.default_rng(0)
    labels = random.integers(CLASSES, size=rows).astype(float)
    values = random.binomial(7, 0.3 + np.outer(labels, np.arange(WIDTH) / 4000))
    return pa.table({"features": _vectors(values), "label": labels})


def documents(rows: int) -> pa.Table:
    """Each row has 32 words of a large vocabulary, once each."""
    random = np.random.default_rng(0)
    slots = (np.arange(0, WORDS, WORDS // 32) + (random.random((rows, 32)) ** 4 * WORDS // 32)).astype(
        np.int32
    )
    words = Sparse(np.arange(rows + 1) * 32, slots.ravel(), np.ones(slots.size), WORDS)
    labels = (slots[:, 0] + random.integers(2, size=rows)) % CLASSES * 1.0
    return pa.table({"features": matrix_to_arrow(Matrix(rows, (words,), layout="sparse")), "label": labels})


def predictions(rows: int) -> pa.Table:
    random = np.random.default_rng(0)
    score, noise = random.normal(size=(2, rows))
    classes = {
        "kind": np.digitize(score + noise, [-1, 0, 1]) * 1.0,
        "guess": np.digitize(score, [-1, 0, 1]) * 1.0,
    }
    return pa.table({"score": score, "amount": score + noise, "label": (score + noise > 0) * 1.0, **classes})


def recommendations(rows: int) -> pa.Table:
    """Ten distinct ids against five, from 50."""
    random = np.random.default_rng(0)
    ids = (np.arange(0, 50, 50 // size) + random.integers(50 // size, size=(rows, size)) for size in (10, 5))
    lists = (
        pa.ListArray.from_arrays(np.arange(rows + 1) * each.shape[1], each.ravel() * 1.0) for each in ids
    )
    return pa.table(dict(zip(("prediction", "label"), lists)))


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


def _hits(ranked: Array, wanted: Array) -> Array:
    return reduce(np.logical_or, (ranked == column[:, None] for column in wanted.T))


def numpy_average_precision(ranked: Array, wanted: Array) -> float:
    hits = _hits(ranked, wanted)
    return float((hits.cumsum(axis=1) * hits).sum(axis=0) @ (1 / np.arange(1, 11)) / wanted.size)


def polars_set_f1(pl: Any, frame: Any) -> float:
    predicted, wanted = pl.col("prediction").list, pl.col("label").list
    hits = predicted.set_intersection("label").list.len()
    return frame.select((2 * hits / (predicted.len() + wanted.len())).mean()).item()


def _univariate(label: str, ml: Any) -> Any:
    stage = ml.UnivariateFeatureSelector(outputCol="out").setFeatureType("continuous")
    return stage.setLabelType(label).setSelectionThreshold(KEPT)


def _statistic(find: Callable[[Any, Any], Any]) -> Callable[[Any], Any]:
    return lambda ml: partial(find, ml)


RACES = [
    Race(
        "ChiSquareTest",
        categories,
        300_000,
        _statistic(lambda ml, frame: ml.ChiSquareTest.test(frame, "features", "label")),
        {"NumPy": on(numpy_chi_square)},
        spark_rows=300_000,
    ),
    Race(
        "Correlation, Pearson",
        measurements,
        300_000,
        _statistic(lambda ml, frame: ml.Correlation.corr(frame, "features")),
        {"NumPy": on(partial(np.corrcoef, rowvar=False), "features")},
        spark_rows=300_000,
    ),
    Race(
        "Correlation, Spearman",
        measurements,
        100_000,
        _statistic(lambda ml, frame: ml.Correlation.corr(frame, "features", "spearman")),
        {
            "SciPy": on(late("scipy.stats.spearmanr"), "features"),
            "Polars": on_polars(lambda pl, frame: frame.select(pl.all().rank()).corr(), "features"),
        },
        spark_rows=100_000,
    ),
    Race(
        "KolmogorovSmirnovTest",
        predictions,
        2_000_000,
        _statistic(lambda ml, frame: ml.KolmogorovSmirnovTest.test(frame, "score", "norm", 0.0, 1.0)),
        {"SciPy": on(late("scipy.stats.kstest", cdf="norm"), "score")},
        spark_rows=2_000_000,
    ),
    Race(
        "ChiSqSelector",
        categories,
        300_000,
        lambda ml: ml.ChiSqSelector(numTopFeatures=KEPT, outputCol="out"),
        {"NumPy": on(partial(numpy_best, numpy_chi_square))},
        spark_rows=300_000,
    ),
    Race(
        "ChiSqSelector, words",
        documents,
        300_000,
        lambda ml: ml.ChiSqSelector(numTopFeatures=KEPT, outputCol="out"),
        {
            "scikit-learn": on(partial(sklearn_best, "chi2")),
            "SciPy": on(partial(numpy_best, scipy_word_chi_square)),
        },
        spark_rows=100_000,
    ),
    Race(
        "UnivariateFeatureSelector, ANOVA",
        measurements,
        300_000,
        partial(_univariate, "categorical"),
        {
            "scikit-learn": on(partial(sklearn_best, "f_classif")),
            "NumPy": on(partial(numpy_best, numpy_anova)),
        },
        spark_rows=300_000,
    ),
    Race(
        "UnivariateFeatureSelector, regression",
        measurements,
        300_000,
        partial(_univariate, "continuous"),
        {
            "scikit-learn": on(partial(sklearn_best, "f_regression")),
            "NumPy": on(partial(numpy_best, numpy_regression)),
        },
        spark_rows=300_000,
    ),
    Race(
        "VarianceThresholdSelector",
        measurements,
        300_000,
        lambda ml: ml.VarianceThresholdSelector(varianceThreshold=3.0, outputCol="out"),
        {"scikit-learn": on(sklearn_variance, "features"), "NumPy": on(numpy_variance, "features")},
        spark_rows=300_000,
    ),
    Race(
        "PCA",
        measurements,
        300_000,
        lambda ml: ml.PCA(k=KEPT, inputCol="features", outputCol="out"),
        {"scikit-learn": on(sklearn_pca, "features"), "NumPy": on(numpy_pca, "features")},
        spark_rows=300_000,
    ),
    Race(
        "BinaryClassificationEvaluator",
        predictions,
        2_000_000,
        lambda ml: ml.BinaryClassificationEvaluator(rawPredictionCol="score"),
        {
            "scikit-learn": on(late("sklearn.metrics.roc_auc_score"), "label", "score"),
            "NumPy": on(numpy_auc, "score", "label"),
        },
    ),
    Race(
        "MulticlassClassificationEvaluator",
        predictions,
        2_000_000,
        lambda ml: ml.MulticlassClassificationEvaluator(labelCol="kind", predictionCol="guess"),
        {
            "scikit-learn": on(late("sklearn.metrics.f1_score", average="weighted"), "kind", "guess"),
            "NumPy": on(numpy_f1, "kind", "guess"),
        },
    ),
    Race(
        "RegressionEvaluator",
        predictions,
        2_000_000,
        lambda ml: ml.RegressionEvaluator(labelCol="amount", predictionCol="score"),
        {
            "scikit-learn": on(late("sklearn.metrics.root_mean_squared_error"), "amount", "score"),
            "NumPy": on(numpy_rmse, "amount", "score"),
        },
    ),
    Race(
        "ClusteringEvaluator",
        measurements,
        300_000,
        lambda ml: ml.ClusteringEvaluator(predictionCol="label"),
        {"NumPy": on(numpy_silhouette)},
    ),
    Race(
        "MultilabelClassificationEvaluator",
        recommendations,
        500_000,
        lambda ml: ml.MultilabelClassificationEvaluator(),
        {
            "Polars": on_polars(polars_set_f1),
            "NumPy": on(lambda *lists: 2 * _hits(*lists).sum() / 15 / len(lists[0]), "prediction", "label"),
        },
    ),
    Race(
        "RankingEvaluator",
        recommendations,
        500_000,
        lambda ml: ml.RankingEvaluator(),
        {"NumPy": on(numpy_average_precision, "prediction", "label")},
    ),
]
