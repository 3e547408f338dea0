"""The metrics on arrays, against scikit-learn and their definitions, on every route through a Dataset."""

from contextlib import nullcontext

import cloudpickle
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from firesteel.algorithms.metrics.bands import map_bands
from firesteel.algorithms.metrics.binary import Curve, area_under_pr, area_under_roc
from firesteel.algorithms.metrics.multiclass import Confusion, log_loss
from firesteel.algorithms.metrics.outcomes import Outcomes
from firesteel.algorithms.metrics.regression import Residuals, mean_errors
from firesteel.core.memory import size_of
from firesteel.engine.local import LocalDataset


def shipped(value):
    return cloudpickle.loads(cloudpickle.dumps(value))


class Cluster(LocalDataset):
    """Acts as Spark does: functions and summaries are pickled, and a task has little memory."""

    remote = True
    task_bytes = 0

    def __init__(self, blocks, task_bytes):
        super().__init__(self.read)
        self.blocks, self.task_bytes, self.passes, self.largest_summary = blocks, task_bytes, 0, 0

    def read(self):
        self.passes += 1
        return self.blocks

    def aggregate(self, summarise, merge):
        def measured(left, right):
            merged = shipped(shipped(merge)(left, right))
            self.largest_summary = max(self.largest_summary, size_of(merged))
            return merged

        return LocalDataset(self.read).aggregate(shipped(summarise), measured)

    def persist(self):
        return nullcontext(self)

    def regroup(self, split, combine):
        # Spark promises no order among the new blocks.
        groups = LocalDataset(self.read).regroup(shipped(split), shipped(combine)).collect()[::-1]
        return Cluster(groups, self.task_bytes)

    def map(self, function):
        return super().map(shipped(function))


def blocks(predictions, labels, weights=None, count=5):
    cuts = np.array_split(np.arange(len(labels)), min(count, len(labels)))
    return [Outcomes(predictions[c], labels[c], None if weights is None else weights[c]) for c in cuts]


def local(*columns, count=5):
    return LocalDataset(lambda: blocks(*columns, count=count))


ROUTES = {
    "threads": local,
    "one remote pass": lambda *columns: Cluster(blocks(*columns), 10**8),
    "bands": lambda *columns: Cluster(blocks(*columns), 2000),
}


@pytest.fixture(params=ROUTES)
def route(request):
    return ROUTES[request.param]


@pytest.fixture(params=["plain", "weighted"])
def weights(request):
    return np.random.default_rng(0).uniform(0.1, 3, 3000) if request.param == "weighted" else None


def scored(rows=3000, decimals=12):
    random = np.random.default_rng(1)
    labels = (random.random(rows) < 0.3).astype(float)
    return (labels + random.normal(size=rows)).round(decimals), labels


@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_areas_and_curves_equal_scikit_learns(route, weights, decimals):
    scores, labels = scored(decimals=decimals)
    data = route(scores, labels, weights)
    expected = metrics.roc_auc_score(labels, scores, sample_weight=weights)
    assert area_under_roc(data) == pytest.approx(expected, abs=1e-12)

    precision, recall, _ = metrics.precision_recall_curve(labels, scores, sample_weight=weights)
    precision[-1] = precision[-2]  # Spark's curve starts level, where scikit-learn's starts at 1.
    assert area_under_pr(data) == pytest.approx(metrics.auc(recall, precision), abs=1e-12)

    curve = Curve.of(data, 10**6)
    fpr, tpr, thresholds = metrics.roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)
    assert_array_equal(curve.thresholds, thresholds[1:])
    assert_allclose([curve.false_positive_rate, curve.recall], [fpr[1:], tpr[1:]], atol=1e-12)
    assert_allclose(curve.precision, precision[-2::-1], atol=1e-12)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([-np.inf, -1.0, -0.0, 0.0, 5e-324, 2.0, np.inf]), st.booleans(), st.integers(1, 4)
        ),
        min_size=1,
        max_size=30,
    ),
    st.sampled_from([1, 100, 10**6]),
)
def test_auc_is_the_share_of_pairs_won_and_a_weight_is_a_repeat(rows, task_bytes):
    scores, labels, weights = np.array(rows, float).T
    repeated = [np.repeat(column, weights.astype(int)) for column in (scores, labels)]
    ones, zeros = repeated[0][repeated[1] == 1, None], repeated[0][repeated[1] == 0]
    won = ((ones > zeros) + (ones == zeros) / 2).mean() if len(ones) and len(zeros) else np.nan
    weighted = Cluster(blocks(scores, labels, weights), task_bytes)
    assert_allclose([area_under_roc(weighted), area_under_roc(local(*repeated))], won, atol=1e-12)
    assert_allclose(area_under_pr(weighted), area_under_pr(local(*repeated)), atol=1e-12)


def test_many_rows_with_few_distinct_scores_take_one_pass():
    data = Cluster(blocks(*scored(50_000, decimals=1), count=50), 8000)
    area_under_roc(data)
    assert data.passes == 1


@pytest.mark.parametrize("shape", ["shuffled", "sorted", "half tied"])
def test_too_many_scores_are_never_held_in_one_place(shape):
    scores, labels = scored(100_000)
    if shape == "sorted":
        scores.sort()
    elif shape == "half tied":
        scores[::2] = 0.5
    data = Cluster(blocks(scores, labels, count=40), 200_000)
    band_bytes = map_bands(data, size_of)
    assert sum(band_bytes) > 4 * data.task_bytes
    assert max(band_bytes) <= data.task_bytes and data.largest_summary <= data.task_bytes
    assert area_under_roc(data) == pytest.approx(metrics.roc_auc_score(labels, scores), abs=1e-12)


def test_a_thinned_curve_keeps_exact_points_and_both_ends(route):
    scores, labels = scored()
    curve = Curve.of(route(scores, labels), 400)
    assert 200 < len(curve.thresholds) <= 400
    assert (curve.thresholds[0], curve.thresholds[-1]) == (scores.max(), scores.min())
    assert_array_equal(curve.true_positives, [labels[scores >= t].sum() for t in curve.thresholds])


@pytest.mark.parametrize("classes", [[0, 1, 2, 5], [-1, 0.5, 3, 1e12]])
def test_class_metrics_equal_scikit_learns(route, weights, classes):
    random, classes = np.random.default_rng(2), np.array(classes, float)
    actual = np.sort(random.integers(0, 3, 3000))  # so that blocks see different classes
    predicted = np.where(random.random(3000) < 0.5, actual, random.integers(0, 4, 3000))
    predicted[predicted == 1] = 0  # One class is never predicted, and one is never true.
    confusion = Confusion.of(route(classes[predicted], classes[actual], weights))
    options = {"beta": 2.0, "labels": [0, 1, 2], "sample_weight": weights, "zero_division": 0}
    by_label = [confusion.precision, confusion.recall, confusion.f_measure(2.0)]
    assert_array_equal(confusion.labels, classes[:3])
    assert_allclose(by_label, metrics.precision_recall_fscore_support(actual, predicted, **options)[:3])
    means = metrics.precision_recall_fscore_support(actual, predicted, average="weighted", **options)[:3]
    assert_allclose([confusion.weighted(values) for values in by_label], means)
    assert_allclose(confusion.accuracy, metrics.accuracy_score(actual, predicted, sample_weight=weights))
    tables = metrics.multilabel_confusion_matrix(actual, predicted, labels=[0, 1, 2], sample_weight=weights)
    assert_allclose(confusion.false_positive_rate, tables[:, 0, 1] / tables[:, 0].sum(axis=1))


def test_log_loss_equals_scikit_learns(route, weights):
    random = np.random.default_rng(3)
    probabilities, labels = random.dirichlet([1, 1, 1], 3000), random.integers(0, 3, 3000)
    data = route(probabilities[np.arange(3000), labels], labels, weights)
    assert_allclose(log_loss(data, 1e-15), metrics.log_loss(labels, probabilities, sample_weight=weights))


def test_log_loss_clips_certainty():
    data = local(np.array([0.0, 1.0]), np.zeros(2))
    assert_allclose(log_loss(data, 0.1), -(np.log(0.1) + np.log(0.9)) / 2)


@pytest.mark.parametrize("offset", [0, 1e8])
def test_regression_metrics_equal_scikit_learns(route, weights, offset):
    random = np.random.default_rng(4)
    labels = offset + np.sort(random.normal(size=3000))
    predictions = labels + random.normal(0.2, 0.5, 3000)
    data = route(predictions, labels, weights)
    references = (metrics.mean_absolute_error, metrics.mean_squared_error, metrics.r2_score)
    expected = [reference(labels, predictions, sample_weight=weights) for reference in references]
    assert_allclose([*mean_errors(data), Residuals.of(data).r2(False)], expected, 1e-7)
    explained = np.average((predictions - np.average(labels, weights=weights)) ** 2, weights=weights)
    assert_allclose(Residuals.of(data).explained_variance, explained, 1e-7)
