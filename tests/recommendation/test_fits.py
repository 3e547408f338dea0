"""Fits against the mathematics."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firesteel.algorithms.als.census import Ids
from firesteel.algorithms.als.whole import Whole
from firesteel.core.errors import IllegalArgumentException
from firesteel.ml.evaluation import RegressionEvaluator
from firesteel.ml.recommendation import ALS
from firesteel.ml.tuning import CrossValidator, ParamGridBuilder
from tests.recommendation.support import MODES, assert_optimal, factors, objective, ratings

each_mode = pytest.mark.parametrize("mode", MODES)


def vectors(model):
    return np.array([vector for side in factors(model) for vector in side.values()])


@settings(max_examples=30)
@given(
    st.sampled_from(list(MODES)),
    st.integers(1, 40),
    st.integers(1, 600),
    st.sampled_from([0.01, 0.3, 5.0]),
    st.integers(0, 99),
)
def test_the_larger_side_is_the_best_for_the_smaller(mode, rank, count, penalty, seed):
    stage, table = (
        ALS(rank=rank, maxIter=2, regParam=penalty, seed=seed, **MODES[mode]),
        ratings(count, seed=seed),
    )
    side = int(len(table["user"].unique()) < len(table["item"].unique()))
    assert_optimal(stage.fit(table), stage, table, side, tolerance=2e-3)


@each_mode
def test_rows_of_thousands_of_ratings(mode):
    stage, table = ALS(rank=5, maxIter=2, **MODES[mode]), ratings(20_000, users=20, items=30)
    assert_optimal(stage.fit(table), stage, table, side=1)


@each_mode
def test_each_iteration_lowers_the_objective_until_both_sides_are_the_best(mode):
    stage, table = ALS(rank=2, **MODES[mode]), ratings()
    models = stage.fit(table, [{stage.maxIter: count} for count in (0, 1, 2, 5, 150)])
    assert (np.diff([objective(model, stage, table) for model in models]) < 0).all()
    assert_optimal(models[-1], stage, table, side=1, tolerance=2e-3)


def test_implicit_ratings_without_extra_confidence():
    stage, table = ALS(rank=12, maxIter=2, implicitPrefs=True, alpha=0.0), ratings(400)
    assert_optimal(stage.fit(table), stage, table)


def test_a_confidence_beyond_the_digits_of_float32():
    stage, table = ALS(rank=6, maxIter=2, implicitPrefs=True, alpha=40.0), ratings()
    table = table.set_column(2, "rating", [np.where(np.arange(len(table)) % 50, 1.0, 1e6)])
    assert_optimal(stage.fit(table), stage, table, tolerance=2e-3)


@each_mode
def test_no_penalty_and_more_factors_than_items(mode):
    table = ratings(300, items=6).group_by(["user", "item"]).aggregate([("rating", "max")])
    table = table.select(["user", "item", "rating_max"]).rename_columns(["user", "item", "rating"])
    table = table.filter(table["rating"].to_numpy() > 0)
    scored = ALS(rank=9, regParam=0.0, maxIter=30, **MODES[mode]).fit(table).transform(table)
    expected = np.ones(len(table)) if "implicitPrefs" in MODES[mode] else table["rating"]
    np.testing.assert_allclose(scored["prediction"], expected, atol=0.02)


@each_mode
def test_ratings_that_are_all_zero(mode):
    table = ratings(200).set_column(2, "rating", [np.zeros(200)])
    assert not vectors(ALS(**MODES[mode]).fit(table)).any()


def test_without_a_rating_column_every_rating_is_one():
    table = ratings().set_column(2, "rating", [np.ones(1500)])
    found = ALS(ratingCol="", implicitPrefs=True).fit(table.drop_columns("rating"))
    assert (vectors(found) == vectors(ALS(implicitPrefs=True).fit(table))).all()


def test_the_seed_alone_decides_the_model(monkeypatch):
    table, found = ratings(70_000, users=9000, items=300), []
    for threads, seed in (("1", 4), ("3", 4), ("3", 5)):
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        model = ALS(rank=32, maxIter=2, implicitPrefs=True, seed=seed).fit(table)
        found.append(model.transform(table)["prediction"])
    assert found[0] == found[1] != found[2]


@each_mode
@pytest.mark.parametrize(
    ("shape", "memory"), [((900, 40), "80KB"), ((40, 900), "80KB"), ((900, 40), "300KB")]
)
def test_ratings_beyond_the_memory_budget_give_the_same_model(mode, shape, memory, monkeypatch):
    stage, table = ALS(rank=6, maxIter=3, **MODES[mode]), ratings(6000, *shape)
    expected = vectors(stage.fit(table))
    monkeypatch.setenv("FIRESTEEL_MEMORY", memory)
    monkeypatch.delattr(Whole, "of")
    np.testing.assert_allclose(vectors(stage.fit(table)), expected, atol=2e-4)


def test_a_smaller_side_that_no_task_could_hold(monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "2KB")
    with pytest.raises(IllegalArgumentException, match="about 40 items take.*raise FIRESTEEL_MEMORY"):
        ALS(rank=50).fit(ratings())


@pytest.mark.parametrize("memory", ["6MB", "100MB"])
def test_factors_that_one_machine_could_not_hold(memory, monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", memory)
    table = pa.table({"user": np.arange(100_000), "item": np.zeros(100_000)})
    with pytest.raises(IllegalArgumentException, match="100,001 users and items need 1.1 GB.*Lower rank"):
        ALS(rank=1000, maxIter=0, ratingCol="").fit(table)


@pytest.mark.parametrize("step", [1, 1000, 1 << 32])
def test_the_census_estimates_many_ids(step):
    ids = np.arange(-200_000, 400_000) * step
    assert Ids.of(ids[:400_000]).merge(Ids.of(ids[100_000:])).number == pytest.approx(len(ids), rel=0.02)


def test_a_grid_groups_its_ratings_once_and_equals_separate_fits(monkeypatch):
    stage, table, grouped = ALS(maxIter=2), ratings(), []
    table = table.append_column("other", pa.array(np.arange(1500.0) % 5))
    grid = (
        ParamGridBuilder().addGrid(stage.rank, [2, 5]).addGrid(stage.ratingCol, ["rating", "other"]).build()
    )
    expected, group = [vectors(stage.fit(table, each)) for each in grid], Whole.of
    monkeypatch.setattr(Whole, "of", lambda blocks: grouped.append(1) or group(blocks))
    assert all((vectors(model) == each).all() for model, each in zip(stage.fit(table, grid), expected))
    assert len(grouped) == 2


def test_a_search_is_not_decided_by_cold_starts():
    stage, table = ALS(rank=3), pa.concat_tables([ratings(), ratings(1).set_column(0, "user", [[9999]])])
    grid = ParamGridBuilder().addGrid(stage.regParam, [30.0, 0.05]).build()
    search = CrossValidator(
        estimator=stage, estimatorParamMaps=grid, evaluator=RegressionEvaluator(labelCol="rating")
    )
    with pytest.raises(IllegalArgumentException, match="NaN.*coldStartStrategy='drop'"):
        search.fit(table)
    stage.setColdStartStrategy("drop")
    blunt, sharp = search.fit(table).avgMetrics
    assert sharp < blunt / 2
