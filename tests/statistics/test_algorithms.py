"""The statistics on arrays, against SciPy and scikit-learn, however the matrix is held and cut."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import silhouette_score

from firesteel.algorithms.metrics.silhouette import Clusters, Points, silhouette
from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.chi_square import ChiSquare
from firesteel.algorithms.statistics.components import Components
from firesteel.algorithms.statistics.contingency import Contingency
from firesteel.algorithms.statistics.covariance import Scatter
from firesteel.algorithms.statistics.f_tests import Anova, Regression, f_test
from firesteel.algorithms.statistics.kolmogorov import largest_gap, p_value
from firesteel.algorithms.statistics.ordering import distinct, rising_order
from firesteel.algorithms.statistics.ranks import Rows, rank_scatter
from firesteel.algorithms.statistics.significance import Significance
from firesteel.engine.local import LocalDataset
from tests.evaluation.test_metrics import Cluster
from tests.statistics.support import FORMS, matrix, pieces, sample, summary

VALUES, LABELS = sample()
every_form = pytest.mark.parametrize("form", FORMS)


def shown(form):
    """The cells as users see them, and which slots vary."""
    cells = matrix(VALUES, form).to_dense()
    return cells, np.ptp(cells, axis=0) > 0


def local(blocks):
    return LocalDataset(lambda blocks=list(blocks): blocks)


def assert_chi_square(found, cells, labels):
    tables = (stats.contingency.crosstab(column + 0.0, labels).count for column in cells.T)
    statistics, p_values, freedom = zip(*(stats.chi2_contingency(t, correction=False)[:3] for t in tables))
    assert_allclose(found.statistics, statistics, rtol=1e-11, atol=1e-12)
    assert_allclose(found.significance().p_values, p_values, rtol=1e-9)
    assert_array_equal(found.freedom, freedom)


@every_form
def test_chi_square(form):
    assert_chi_square(ChiSquare.of(summary(Contingency, VALUES, form, LABELS)), shown(form)[0], LABELS)


@given(
    arrays(float, (12, 3), elements=st.sampled_from([0.0, -0.0, 1, 2, -1, 0.5, 9, 1e300])),
    st.sampled_from(FORMS[:3]),
)
def test_chi_square_of_any_small_table(cells, form):
    assert_chi_square(ChiSquare.of(summary(Contingency, cells, form, cells[:, 0])), cells, cells[:, 0] + 0.0)


def test_slots_are_ranked_beyond_the_smallest_p_value():
    """With 2 degrees of freedom, -log p is half the statistic."""
    found = ChiSquare(np.array([3.0, 4000, 9000, 4000]), np.array([2, 2, 2, 50])).significance()
    assert_allclose(found.evidence[:3], [1.5, 2000, 4500])
    assert found.ranking().tolist() == [2, 1, 3, 0]


def test_the_false_discovery_rate_is_benjamini_and_hochbergs():
    p_values = np.random.default_rng(0).random(200) ** 4
    chosen = Significance(p_values, -np.log(p_values)).choose("fdr", 0.1)
    assert_array_equal(np.sort(chosen), np.flatnonzero(stats.false_discovery_control(p_values) <= 0.1))


@every_form
def test_f_tests(form):
    cells, varies = shown(form)
    anova, regression = (f_test(summary(kind, VALUES, form, LABELS)).p_values for kind in (Anova, Regression))
    groups = [cells[label == LABELS][:, varies] for label in np.unique(LABELS)]
    assert_allclose(anova[varies], stats.f_oneway(*groups).pvalue, rtol=1e-6)
    assert_allclose(
        regression[varies], [stats.pearsonr(x, LABELS).pvalue for x in cells.T[varies]], rtol=1e-6
    )
    assert np.isnan([anova[~varies], regression[~varies]]).all()


@every_form
def test_pearson(form):
    (cells, varies), scatter = shown(form), summary(Scatter, VALUES, form)
    assert_allclose(scatter.mean, cells.mean(axis=0))
    assert_allclose(scatter.correlation()[varies][:, varies], np.corrcoef(cells.T[varies]), atol=1e-10)
    assert np.isnan(scatter.correlation()[~varies][:, varies]).all()


def rank_data(values, form, task_bytes):
    blocks = [Rows(*piece) for piece in pieces(values, form, np.arange(len(values), dtype=np.uint64))]
    return Cluster(blocks, task_bytes) if task_bytes else local(blocks)


@every_form
@pytest.mark.parametrize("task_bytes", [0, 1 << 13, 1 << 30], ids=["local", "many bands", "one band"])
def test_spearman(form, task_bytes):
    found = rank_scatter(rank_data(VALUES, form, task_bytes))
    assert_allclose(found.products / 599, np.cov(stats.rankdata(shown(form)[0], axis=0).T), atol=1e-7)


@given(
    arrays(float, (9, 2), elements=st.sampled_from([0.0, -0.0, -np.inf, np.inf, 1, 1 + 2e-16, -2, 3])),
    st.sampled_from([0, 128, 4096]),
)
def test_spearman_of_any_small_table(cells, task_bytes):
    found = rank_scatter(rank_data(cells, "sparse", task_bytes))
    assert_allclose(found.products / 8, np.cov(stats.rankdata(cells, axis=0).T), atol=1e-12)


@given(
    arrays(
        float,
        st.integers(0, 40),
        elements=st.floats(allow_nan=False) | st.floats(1, 1 + 1e-14) | st.integers(0, 9),
    )
)
def test_ordering_agrees_with_numpy(values):
    order, ordered = rising_order(values)
    assert_array_equal(
        [values[order], ordered, np.sort(order)], [np.sort(values), np.sort(values), range(len(values))]
    )
    for found, expected in zip(distinct(values), np.unique(values, return_inverse=True)):
        assert_array_equal(found, expected)


@every_form
def test_iteration_finds_the_components_that_the_covariance_gives(form):
    values = np.column_stack([VALUES[:, :6], VALUES[:, 6] / 5000, VALUES[:, 7]])
    data = local(block for (block,) in pieces(values, form))
    found = Components.by_iteration(data, summary(Moments, values, form), 3)
    variances, directions = np.linalg.eigh(np.cov(matrix(values, form).to_dense().T))
    assert_allclose(found.shares, variances[:-4:-1] / variances.sum(), rtol=1e-8)
    assert_allclose(abs(found.directions.T @ directions[:, :-4:-1]), np.eye(3), atol=1e-8)


@pytest.mark.parametrize("task_bytes", [1 << 11, 1 << 30])
@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        np.round,
        np.exp,
        lambda x: x + 40,
        lambda x: -abs(x) / 1e6,
        lambda x: np.where(x > 2, np.inf, x),
    ],
)
def test_the_largest_gap_is_exact(change, task_bytes):
    values = change(np.random.default_rng(1).normal(size=5000))
    statistic, count = largest_gap(Cluster(np.array_split(values, 3), task_bytes))
    assert (statistic, count) == (pytest.approx(stats.kstest(values, "norm").statistic, abs=1e-14), 5000)


@pytest.mark.parametrize("scaled", [1.0, 1.45, 1.6, 2.0, 4.0, 8.0])
def test_the_tail_of_kolmogorovs_distribution(scaled):
    assert p_value(scaled / 100, 10_000) == pytest.approx(stats.kstwo.sf(scaled / 100, 10_000), rel=1e-5)


@every_form
def test_silhouette(form):
    values = np.column_stack([VALUES[:, :6], VALUES[:, 6] / 5000, VALUES[:, 7]])
    labels = np.append(LABELS[:-1], 99)  # The last cluster has one point.
    data = local(Points(*piece) for piece in pieces(values, form, labels, np.ones(600)))
    expected = silhouette_score(matrix(values, form).to_dense(), labels * 2, metric="sqeuclidean")
    assert silhouette(data, data.aggregate(Clusters.of, Clusters.merge)) == pytest.approx(expected, abs=1e-9)
