"""GaussianMixture, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException, InterchangeWarning
from firesteel.ml.clustering import GaussianMixture, GaussianMixtureModel
from tests.clusters.samples import blobs, predictions, same_groups, table
from tests.compare import column


def log_densities(model, cells):
    parts = [
        multivariate_normal(each.mean.toArray(), each.cov.toArray()).logpdf(cells) for each in model.gaussians
    ]
    return np.stack(parts, axis=1) + np.log(model.weights)


@pytest.mark.parametrize(("rows", "sparse"), [(700, True), (12_000, False)])
def test_a_converged_fit_is_a_fixed_point_of_em(rows, sparse):
    cells, weights = blobs(rows, 3, 3, apart=2.5)[0], np.random.default_rng(0).random(rows)
    model = GaussianMixture(k=3, tol=1e-8, maxIter=500, weightCol="w").fit(
        frame := table(cells, sparse=sparse, w=weights)
    )
    shares = softmax(logs := log_densities(model, cells), axis=1)
    np.testing.assert_allclose(
        [each.toArray() for each in column(model.summary.probability, "probability")], shares, atol=1e-10
    )
    np.testing.assert_allclose(model.predictProbability(cells[5]).toArray(), shares[5], atol=1e-10)
    assert (predictions(model, frame) == shares.argmax(axis=1)).all()
    assert model.summary.logLikelihood == pytest.approx(logsumexp(logs, axis=1) @ weights, rel=1e-11)
    for part, weight, own in zip(model.gaussians, model.weights, shares.T * weights):
        assert weight == pytest.approx(own.sum() / weights.sum(), abs=1e-4)
        np.testing.assert_allclose(part.mean.toArray(), np.average(cells, 0, own), atol=1e-4)
        np.testing.assert_allclose(part.cov.toArray(), np.cov(cells.T, aweights=own, ddof=0), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_is_no_worse_than_scikit_learns(seed, sklearn):
    cells = blobs(3000, 4, 4, 2.0, seed)[0] @ np.random.default_rng(seed).normal(size=(4, 4))
    theirs = sklearn.mixture.GaussianMixture(4, random_state=seed).fit(cells).score(cells)
    assert GaussianMixture(k=4).fit(table(cells)).summary.logLikelihood / 3000 > theirs - 1e-3


def test_as_many_passes_give_a_better_likelihood_than_plain_em(sklearn):
    cells = blobs(40_000, 2, 3, apart=1.5, seed=3)[0]
    peer = sklearn.mixture.GaussianMixture(3, tol=0.0, max_iter=10, random_state=0).fit(cells)
    ours = GaussianMixture(k=3, maxIter=10).fit(table(cells))
    assert ours.summary.logLikelihood > peer.score(cells) * len(cells)


ODD_FEATURES = {
    "constant": lambda x: np.c_[x, np.full(len(x), 1e9 + 0.1), np.zeros(len(x))],
    "collinear": lambda x: np.c_[x, x[:, 0], x[:, 0] - 2 * x[:, 1]],
    "tiny": lambda x: x * 1e-30,
    "far from zero": lambda x: x + 1e11,
    "one huge and useless": lambda x: np.c_[x, np.random.default_rng(1).normal(0, 1e10, len(x))],
    "many": lambda x: np.c_[x, np.random.default_rng(1).normal(size=(len(x), 150))],
}


@pytest.mark.parametrize("kind", ODD_FEATURES)
def test_groups_are_found_among_odd_features(kind):
    cells, truth = blobs(400, 5, 3)
    model = GaussianMixture(k=3).fit(frame := table(ODD_FEATURES[kind](cells)))
    assert same_groups(predictions(model, frame), truth) and np.isfinite(model.summary.logLikelihood)


@pytest.mark.parametrize("seed", range(6))
def test_flat_covariances_do_not_win_the_start(seed):
    cells, truth = blobs(200, 5, 3)
    model = GaussianMixture(k=3, seed=seed).fit(frame := table(ODD_FEATURES["many"](cells)))
    assert same_groups(predictions(model, frame), truth)


def test_a_far_row_goes_to_its_likeliest_component():
    cells = np.random.default_rng(0).normal(size=(200, 1)) + np.repeat([[-9], [9]], 100, axis=0)
    model = GaussianMixture().fit(table(cells))
    assert [model.predict([-25.0]), model.predict([25.0])] == [model.predict([-9.0]), model.predict([9.0])]
    assert model.predict([-9.0]) != model.predict([9.0])


def test_rows_that_are_all_the_same_give_one_component():
    model = GaussianMixture(k=3).fit(table(np.full((7, 2), 0.1)))
    assert model.weights == [1.0] and model.summary.clusterSizes == [7, 0, 0]


@pytest.mark.parametrize(("kind", "fault"), [("many", "2e-16"), ("one huge and useless", "varies least")])
def test_saving_says_when_spark_would_score_otherwise(kind, fault, tmp_path):
    model = GaussianMixture(k=3).fit(frame := table(ODD_FEATURES[kind](blobs(400, 5, 3)[0])))
    with pytest.warns(InterchangeWarning) as caught:
        model.save(tmp_path)
    assert any(fault in str(each.message) for each in caught)
    assert GaussianMixtureModel.load(tmp_path).transform(frame) == model.transform(frame)


def test_a_fit_that_is_cut_short_says_so():
    with pytest.warns(ConvergenceWarning, match="GaussianMixture did not converge in 1 iterations"):
        GaussianMixture(maxIter=1).fit(table(blobs(300, 2, 1)[0]))


def test_too_many_features_are_refused():
    with pytest.raises(IllegalArgumentException, match="covariances of 200,000 slots need"):
        GaussianMixture().fit(table(np.eye(3, 200_000), sparse=True))


def test_the_table_of_gaussians():
    model = GaussianMixture().fit(table(blobs(100, 2, 2)[0]))
    for row, part in zip(model.gaussiansDF.collect(), model.gaussians, strict=True):
        assert (row.mean.toArray() == part.mean.toArray()).all() and (
            row.cov.toArray() == part.cov.toArray()
        ).all()


def test_a_tight_group_keeps_its_variance_beside_a_wide_one():
    random = np.random.default_rng(0)
    groups = random.normal(0, 0.01, (500, 2)), random.normal(9000, 1000, (500, 2))
    model = GaussianMixture().fit(table(np.vstack(groups)))
    for part, group in zip(sorted(model.gaussians, key=lambda each: each.mean[0]), groups):
        np.testing.assert_allclose(part.cov.toArray().diagonal(), group.var(axis=0), rtol=1e-3)
