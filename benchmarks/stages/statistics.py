"""Statistics, selectors, PCA and evaluators."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.stages import Race
from benchmarks.stages import statistics_peers as peers
from benchmarks.stages.statistics_peers import late, on, on_polars
from benchmarks.stages.statistics_tables import (
    KEPT,
    categories,
    documents,
    measurements,
    predictions,
    recommendations,
)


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
        {"NumPy": on(peers.numpy_chi_square)},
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
        {"NumPy": on(partial(peers.numpy_best, peers.numpy_chi_square))},
        spark_rows=300_000,
    ),
    Race(
        "ChiSqSelector, words",
        documents,
        300_000,
        lambda ml: ml.ChiSqSelector(numTopFeatures=KEPT, outputCol="out"),
        {
            "scikit-learn": on(partial(peers.sklearn_best, "chi2")),
            "SciPy": on(partial(peers.numpy_best, peers.scipy_word_chi_square)),
        },
        spark_rows=100_000,
    ),
    Race(
        "UnivariateFeatureSelector, ANOVA",
        measurements,
        300_000,
        partial(_univariate, "categorical"),
        {
            "scikit-learn": on(partial(peers.sklearn_best, "f_classif")),
            "NumPy": on(partial(peers.numpy_best, peers.numpy_anova)),
        },
        spark_rows=300_000,
    ),
    Race(
        "UnivariateFeatureSelector, regression",
        measurements,
        300_000,
        partial(_univariate, "continuous"),
        {
            "scikit-learn": on(partial(peers.sklearn_best, "f_regression")),
            "NumPy": on(partial(peers.numpy_best, peers.numpy_regression)),
        },
        spark_rows=300_000,
    ),
    Race(
        "VarianceThresholdSelector",
        measurements,
        300_000,
        lambda ml: ml.VarianceThresholdSelector(varianceThreshold=3.0, outputCol="out"),
        {
            "scikit-learn": on(peers.sklearn_variance, "features"),
            "NumPy": on(peers.numpy_variance, "features"),
        },
        spark_rows=300_000,
    ),
    Race(
        "PCA",
        measurements,
        300_000,
        lambda ml: ml.PCA(k=KEPT, inputCol="features", outputCol="out"),
        {"scikit-learn": on(peers.sklearn_pca, "features"), "NumPy": on(peers.numpy_pca, "features")},
        spark_rows=300_000,
    ),
    Race(
        "BinaryClassificationEvaluator",
        predictions,
        2_000_000,
        lambda ml: ml.BinaryClassificationEvaluator(rawPredictionCol="score"),
        {
            "scikit-learn": on(late("sklearn.metrics.roc_auc_score"), "label", "score"),
            "NumPy": on(peers.numpy_auc, "score", "label"),
        },
    ),
    Race(
        "MulticlassClassificationEvaluator",
        predictions,
        2_000_000,
        lambda ml: ml.MulticlassClassificationEvaluator(labelCol="kind", predictionCol="guess"),
        {
            "scikit-learn": on(late("sklearn.metrics.f1_score", average="weighted"), "kind", "guess"),
            "NumPy": on(peers.numpy_f1, "kind", "guess"),
        },
    ),
    Race(
        "RegressionEvaluator",
        predictions,
        2_000_000,
        lambda ml: ml.RegressionEvaluator(labelCol="amount", predictionCol="score"),
        {
            "scikit-learn": on(late("sklearn.metrics.root_mean_squared_error"), "amount", "score"),
            "NumPy": on(peers.numpy_rmse, "amount", "score"),
        },
    ),
    Race(
        "ClusteringEvaluator",
        measurements,
        300_000,
        lambda ml: ml.ClusteringEvaluator(predictionCol="label"),
        {"NumPy": on(peers.numpy_silhouette)},
    ),
    Race(
        "MultilabelClassificationEvaluator",
        recommendations,
        500_000,
        lambda ml: ml.MultilabelClassificationEvaluator(),
        {
            "Polars": on_polars(peers.polars_set_f1),
            "NumPy": on(
                lambda *lists: 2 * peers.hit_marks(*lists).sum() / 15 / len(lists[0]), "prediction", "label"
            ),
        },
    ),
    Race(
        "RankingEvaluator",
        recommendations,
        500_000,
        lambda ml: ml.RankingEvaluator(),
        {"NumPy": on(peers.numpy_average_precision, "prediction", "label")},
    ),
]
