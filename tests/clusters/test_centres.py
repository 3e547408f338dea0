"""KMeans and BisectingKMeans, against the mathematics and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms.clustering.centres import Centres
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.sampling import Size, draw
from firesteel.core.errors import ConvergenceWarning
from firesteel.core.groups import Sparse
from firesteel.engine.local import LocalDataset
from firesteel.ml.clustering import BisectingKMeans, KMeans
from tests.clusters.samples import blobs, predictions, same_groups, squared_distances, table, unit

both = pytest.mark.parametrize("learner", [KMeans, BisectingKMeans])


@given(
    st.integers(0, 99),
    st.integers(1, 70),
    st.integers(1, 40),
    st.sampled_from([1e-90, 1.0, 1e90]),
    st.booleans(),
)
def test_the_nearest_centre_and_its_distance_are_exact(seed, width, k, scale, sparse):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(k, width))
    # Rows between two centres, nearer to one by less than float32 can tell.
    share = 0.5 + random.normal(0, 1e-8, (150, 1))
    between = share * random.permutation(centres)[0] + (1 - share) * centres[random.integers(k, size=150)]
    cells = np.vstack([between, random.normal(size=(150, width)) * (random.random((150, width)) < 0.3)])
    cells, centres = (np.hstack([np.full((len(each), 1), 1e9), each]) * scale for each in (cells, centres))
    points = Points(Sparse.from_dense(cells) if sparse else cells, None, np.arange(300, dtype=np.uint64))
    labels, expected = Centres(centres).nearest(points), squared_distances(cells, centres).min(axis=1)
    found = Centres(centres).distances(points, labels)
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-12 * scale**2)


@pytest.mark.parametrize("remote", [False, True])
def test_a_sample_stands_for_the_rows_however_uneven_their_weights(remote):
    random = np.random.default_rng(0)
    cells, weights = random.normal(3, 1, (60_000, 1)), random.lognormal(0, 3, 60_000)
    data = LocalDataset(lambda: Points(cells, weights, np.arange(60_000, dtype=np.uint64)).pieces(12))
    data.remote = remote
    sample = draw(data, Size(100, 100, 5000), 0)
    assert sample.rows == 60_000 and 4000 < len(sample.points) < 6500
    assert sample.points.weights @ sample.points.cells == pytest.approx(weights @ cells, rel=0.01)


@pytest.mark.parametrize(("rows", "sparse"), [(500, False), (20_000, False), (8000, True)])
@pytest.mark.parametrize("measure", ["euclidean", "cosine"])
def test_a_converged_fit_is_a_fixed_point_of_lloyds_update(rows, sparse, measure):
    random = np.random.default_rng(1)
    cells, weights = blobs(rows, 12, 4, apart=1.0)[0], random.random(rows) * (random.random(rows) < 0.9)
    cells[:, 1:] *= random.random((rows, 11)) < (0.2 if sparse else 1)
    frame = table(cells, sparse=sparse, w=weights)
    model = KMeans(k=6, tol=0.0, maxIter=900, weightCol="w", distanceMeasure=measure).fit(frame)
    cells, centres = unit(cells) if measure == "cosine" else cells, np.array(model.clusterCenters())
    labels = (distances := squared_distances(cells, centres)).argmin(axis=1)
    means = np.array([np.average(cells[labels == j], 0, weights[labels == j]) for j in range(6)])
    np.testing.assert_allclose(centres, unit(means) if measure == "cosine" else means, atol=1e-12)
    assert (predictions(model, frame) == labels).all() and model.summary.numIter < 900
    assert model.summary.clusterSizes == np.bincount(labels).tolist()
    cost = distances.min(axis=1) @ weights / (2 if measure == "cosine" else 1)
    assert model.summary.trainingCost == pytest.approx(cost, rel=1e-12)


@both
@pytest.mark.parametrize("apart", [0.0, 1.0, 8.0])
def test_the_cost_is_no_worse_than_scikit_learns(learner, apart, sklearn):
    cells = blobs(20_000, 6, 12, apart)[0]
    peers = [
        getattr(sklearn.cluster, learner.__name__)(12, max_iter=20, random_state=seed) for seed in range(3)
    ]
    worst = max(peer.fit(cells).inertia_ for peer in peers)
    assert learner(k=12).fit(table(cells)).summary.trainingCost <= 1.003 * worst


@both
def test_a_few_far_rows_get_a_cluster_though_a_sample_misses_them(learner):
    cells, truth = blobs(40_000, 3, 3)
    cells[17], truth[17] = 1e5, 3
    for seed in range(3):
        assert same_groups(predictions(learner(k=4, seed=seed).fit(table(cells)), table(cells)), truth)


@pytest.mark.parametrize("stage", [KMeans(k=9), KMeans(k=9, initMode="random"), BisectingKMeans(k=9)])
@pytest.mark.parametrize("sparse", [False, True])
def test_there_are_no_more_centres_than_distinct_rows(stage, sparse):
    distinct = np.eye(8)[:3] * [[0.1], [0.7], [1 / 3]]
    model = stage.fit(table(distinct.repeat([500, 2, 1], axis=0), sparse=sparse))
    np.testing.assert_allclose(sorted(map(tuple, model.clusterCenters()), reverse=True), distinct, atol=1e-13)
    assert sorted(model.summary.clusterSizes) == [0] * 6 + [1, 2, 500]


@both
@pytest.mark.parametrize("measure", ["euclidean", "cosine"])
@pytest.mark.parametrize("factor", [2.0**-700, 2.0**700])
def test_the_unit_of_the_weights_changes_nothing(learner, measure, factor):
    cells, stage = blobs(300, 4, 3)[0], learner(k=3, weightCol="w", distanceMeasure=measure)
    plain, scaled = (stage.fit(table(cells, w=np.full(300, each))) for each in (1.0, factor))
    np.testing.assert_allclose(scaled.clusterCenters(), plain.clusterCenters())


def test_a_fit_that_is_cut_short_says_so():
    with pytest.warns(ConvergenceWarning, match="KMeans did not converge in 1 iterations"):
        model = KMeans(k=8, maxIter=1, initMode="random").fit(table(blobs(500, 2, 1)[0]))
    assert model.summary.numIter == 1


@pytest.mark.parametrize(("rows", "k"), [(12_000, 10), (60_000, 100)])
def test_wide_rows_whose_groups_a_sample_cannot_tell_apart(rows, k):
    cells, truth = blobs(rows, 384, k, apart=0.2)
    best = sum(np.var(cells[truth == group], axis=0).sum() * (truth == group).sum() for group in range(k))
    assert KMeans(k=k, seed=1).fit(table(cells)).summary.trainingCost < 1.003 * best


def test_a_few_far_wide_rows_keep_their_centre():
    cells, truth = blobs(9000, 400, 7, apart=1.0)
    cells[:2], truth[:2] = 50.0, 7
    assert same_groups(predictions(KMeans(k=8).fit(table(cells)), table(cells)), truth)


def test_random_centres_start_as_rows():
    cells = blobs(6000, 2, 3)[0]
    centres = KMeans(k=5, maxIter=0, initMode="random").fit(table(cells)).clusterCenters()
    assert len(centres) == 5 and not squared_distances(cells, centres).min(axis=0).any()


@pytest.mark.parametrize("rows", [600, 30_000])
def test_only_large_enough_clusters_are_divided(rows):
    cells = np.repeat([0.0, 1.0, 100.0, 110.0], np.array([4, 4, 1, 1]) * rows // 10)[:, None]
    for least, centres in [
        (rows // 5, [0, 1, 100, 110]),
        (rows // 5 + 1, [0, 1, 105]),
        (0.81, [0.5, 105]),
        (1e9, [21.4]),
    ]:
        model = BisectingKMeans(minDivisibleClusterSize=least).fit(table(cells))
        np.testing.assert_allclose(np.sort(np.ravel(model.clusterCenters())), centres)


@pytest.mark.parametrize("measure", ["euclidean", "cosine"])
def test_the_leaves_are_their_rows_means(measure):
    (cells, truth), weights = blobs(9000, 10, 5), np.random.default_rng(0).random(9000)
    model = BisectingKMeans(k=5, weightCol="w", distanceMeasure=measure).fit(frame := table(cells, w=weights))
    labels = predictions(model, frame)
    assert same_groups(labels, truth)
    cells, factor = (unit(cells), 0.5) if measure == "cosine" else (cells, 1)
    means = np.array([np.average(cells[labels == j], 0, weights[labels == j]) for j in range(5)])
    np.testing.assert_allclose(model.clusterCenters(), means := unit(means) if measure == "cosine" else means)
    costs = factor * ((cells - means[labels]) ** 2).sum(axis=1)
    assert (model.computeCost(frame), model.summary.trainingCost) == pytest.approx(
        (costs.sum(), costs @ weights)
    )
    assert model.computeCost(frame.slice(0, 0)) == 0


@both
def test_the_farthest_row_does_not_hide_other_far_ones(learner):
    cells, truth = blobs(40_000, 3, 3)
    cells[[17, 555, 30_000]], truth[[17, 555, 30_000]] = [[1e7] * 3, [0, 2e3, -2e3], [-3e3] * 3], [3, 4, 5]
    for seed in range(3):
        assert same_groups(predictions(learner(k=6, seed=seed).fit(table(cells)), table(cells)), truth)


def test_a_rare_group_that_is_a_small_share_of_the_cost_gets_a_centre():
    cells, truth = blobs(40_000, 10, 20)
    cells[:2], truth[:2] = 22.0, 20
    for seed in range(3):
        assert same_groups(predictions(KMeans(k=21, seed=seed).fit(table(cells)), table(cells)), truth)


def test_a_huge_value_in_some_sparse_rows_does_not_drown_the_other_slots():
    truth = np.random.default_rng(0).integers(16, size=2000)
    frame = table(np.c_[np.eye(8)[truth // 2], truth % 2 * 9_999_999_999.0], sparse=True)
    model = KMeans(k=16).fit(frame)
    assert same_groups(predictions(model, frame), truth) and model.summary.trainingCost == 0


def test_passes_do_not_spoil_a_tree_on_heavy_tails(sklearn):
    cells = np.random.default_rng(0).lognormal(0, 2.5, (60_000, 3))
    peers = [sklearn.cluster.BisectingKMeans(10, init="k-means++", random_state=seed) for seed in range(4)]
    worst = max(peer.fit(cells).inertia_ for peer in peers)
    for seed in range(4):
        assert BisectingKMeans(k=10, seed=seed).fit(table(cells)).summary.trainingCost <= 1.5 * worst


@pytest.mark.parametrize("mode", ["k-means||", "random"])
def test_slots_that_no_row_uses_stay_zero(mode):
    cells, slots = np.zeros((300, 500)), [3, 77, 499]
    cells[:, slots] = blobs(300, 3, 3)[0]
    stage = KMeans(k=3, initMode=mode)
    wide, narrow = (
        np.array(stage.fit(each).clusterCenters())
        for each in (table(cells, sparse=True), table(cells[:, slots]))
    )
    np.testing.assert_allclose(wide[:, slots], narrow)
    assert not np.delete(wide, slots, axis=1).any()
