"""The evaluators of lists and of clusters, against scikit-learn and their definitions."""

import math

import numpy as np
import polars
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from firesteel.core.errors import IllegalArgumentException
from firesteel.ml.evaluation import ClusteringEvaluator as Clustering
from firesteel.ml.evaluation import MultilabelClassificationEvaluator as Multilabel
from firesteel.ml.evaluation import RankingEvaluator as Ranking
from tests.statistics.support import table

NAN = float("nan")
ITEMS = st.lists(st.integers(0, 5), max_size=7)
ROWS = st.lists(st.tuples(ITEMS, ITEMS), min_size=1, max_size=6)


def lists(rows):
    return pa.table(dict(zip(("prediction", "label"), map(list, zip(*rows)))))


@given(ROWS)
def test_multilabel_metrics_are_those_of_sets(rows):
    predicted, wanted = (np.array([np.isin(range(6), row[side]) for row in rows]) for side in (0, 1))
    by_row, pooled = (
        metrics.precision_recall_fscore_support(wanted, predicted, average=how, zero_division=0)[:3]
        for how in ("samples", "micro")
    )
    expected = {
        **dict(zip(("precision", "recall", "f1Measure"), by_row)),
        **dict(zip(("microPrecision", "microRecall", "microF1Measure"), pooled)),
        "subsetAccuracy": metrics.accuracy_score(wanted, predicted),
        "accuracy": metrics.jaccard_score(wanted, predicted, average="samples", zero_division=0),
    }
    if wanted.any():
        expected["hammingLoss"] = metrics.hamming_loss(wanted, predicted) * 6 / wanted.any(axis=0).sum()
    if wanted[:, 0].any():
        expected["f1MeasureByLabel"] = metrics.f1_score(wanted[:, 0], predicted[:, 0])
    assert {name: Multilabel(metricName=name).evaluate(lists(rows)) for name in expected} == pytest.approx(
        expected
    )


@given(ROWS, st.integers(1, 9))
def test_a_ranked_item_counts_where_it_first_is(rows, k):
    def scores(ranked, wanted):
        places = sorted(ranked.index(item) + 1 for item in set(ranked[:k]) & wanted)
        best = range(1, min(len(wanted), k) + 1)
        return [
            len(places) / k,
            len(places) / len(wanted),
            sum(hits / place for hits, place in enumerate(places, 1)) / len(best),
            sum(1 / math.log2(place + 1) for place in places)
            / sum(1 / math.log2(place + 1) for place in best),
        ]

    expected = np.mean(
        [scores(ranked, set(wanted)) if wanted else [0] * 4 for ranked, wanted in rows], axis=0
    )
    names = ["precisionAtK", "recallAtK", "meanAveragePrecisionAtK", "ndcgAtK"]
    assert [Ranking(metricName=name, k=k).evaluate(lists(rows)) for name in names] == pytest.approx(expected)


def test_long_lists_of_any_numeric_type():
    ranked, wanted = np.random.default_rng(0).permutation(5000) - 9, np.arange(-9, 2000)
    expected = metrics.average_precision_score(ranked < 2000, -np.arange(5000))
    frame = polars.DataFrame({"prediction": [ranked, ranked], "label": [-(-wanted * 1.0)] * 2})
    assert Ranking().evaluate(frame) == pytest.approx(expected)
    assert Ranking().evaluate(lists([([-0.0], [0.0])])) == 1


@pytest.mark.parametrize("form", ["rows", "sparse"])
@pytest.mark.parametrize(("measure", "metric"), [("squaredEuclidean", "sqeuclidean"), ("cosine", "cosine")])
def test_the_silhouette_of_many_clusters(form, measure, metric):
    random = np.random.default_rng(0)
    clusters = random.integers(2500, size=3000)
    points = random.normal(size=(2500, 4))[clusters] + random.normal(size=(3000, 4)) / 9
    found = Clustering(distanceMeasure=measure).evaluate(table(points, form, prediction=clusters))
    assert found == pytest.approx(metrics.silhouette_score(points, clusters, metric=metric), abs=1e-9)


@pytest.mark.parametrize("form", ["rows", "sparse"])
@pytest.mark.parametrize("measure", ["squaredEuclidean", "cosine"])
@pytest.mark.parametrize("seed", range(5))
def test_clusters_that_coincide_score_zero(form, measure, seed):
    random = np.random.default_rng(seed)
    kinds = random.integers(3, size=700)
    points = np.array([[1.0, 0, 1], [1, 1, 1], [0, 1, 0]])[kinds]
    clusters = 2 * kinds + random.integers(2, size=700) * (kinds > 0)  # Only the first kind is not split.
    found = Clustering(distanceMeasure=measure).evaluate(table(points, form, prediction=clusters))
    assert found == pytest.approx(np.mean(kinds == 0), abs=1e-9)


def test_the_silhouette_ignores_a_shift_the_weights_scale_and_rows_of_weight_zero():
    points, clusters = np.array([[0, 0], [1, 0], [4, 4], [5, 3], [2, 2.0]]), [0, 0, 1, 1, 2]
    expected = metrics.silhouette_score(points[:4], clusters[:4], metric="sqeuclidean")
    for weight in (1e-200, 1e200):
        data = table(points + 1e8, prediction=clusters, w=[weight] * 4 + [0])
        assert Clustering(weightCol="w").evaluate(data) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("evaluator", "data", "message"),
    [
        (Ranking(), lists([([1], [1]), (None, [1])]), "'prediction' holds null where an array is needed"),
        (Ranking(), lists([([1], [1, None])]), "'label' holds null in an array"),
        (Ranking(), lists([([NAN], [1])]), "'prediction' holds NaN in an array"),
        (Ranking(), lists([([2**53 + 1], [1])]), "'prediction' holds 9007199254740993 in an array"),
        (Ranking(), lists([(1.0, [1])]), r"'prediction' is of type double \(such as 1.0\), where an array"),
        (Multilabel(metricName="recallByLabel", metricLabel=4), lists([([1], [2])]), "metricLabel is 4.0"),
        (Clustering(), table([[1], [2]], prediction=[3, 3]), "'prediction' holds only the cluster 3.0"),
        (Clustering(), table([[1], [2]], prediction=[0, None]), "'prediction' holds null"),
        (Clustering(), table([[1], [NAN]], prediction=[0, 1]), "'features' holds NaN in slot 0"),
        (Clustering(), table([[1], [1e200]], prediction=[0, 1]), "squares overflow"),
        (Clustering(distanceMeasure="cosine"), table([[1], [0]], prediction=[0, 1]), "a vector of zeros"),
        (Clustering(weightCol="w"), table([[1]], prediction=[0], w=[0]), "no row has a weight above 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(evaluator, data, message):
    with pytest.raises(IllegalArgumentException, match=f"^{type(evaluator).__name__}: .*{message}"):
        evaluator.evaluate(data)


def test_the_silhouette_reads_arrays_as_vectors():
    points, clusters = [[1.0, 2.0], [1.0, 3.0], [5.0, 2.0], [6.0, 1.0]], [0, 0, 1, 1]
    found = Clustering().evaluate(pa.table({"features": points, "prediction": clusters}))
    assert found == pytest.approx(metrics.silhouette_score(points, clusters, metric="sqeuclidean"))
    with pytest.raises(IllegalArgumentException, match="'features' holds arrays of size 2 and of size 1"):
        Clustering().evaluate(pa.table({"features": [*points[:3], [1.0]], "prediction": clusters}))
