"""With the ratings and the larger table on Spark's executors."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

from firesteel.core.errors import IllegalArgumentException
from firesteel.engine import open_frame
from firesteel.ml.evaluation import RegressionEvaluator
from firesteel.ml.recommendation import ALS, ALSModel
from firesteel.ml.recommendation.tables import Table
from firesteel.ml.tuning import TrainValidationSplit
from tests.compare import MLLIB
from tests.recommendation.support import (
    MODES,
    TABLE,
    assert_best,
    factors,
    predictions,
)

STAGE = ALS(rank=4, maxIter=2, **MODES["implicit"])


@pytest.fixture(scope="module", autouse=True)
def small_tasks(spark):
    settings = {"spark.firesteel.collectLimit": "0", "spark.firesteel.taskMemory": "6KB"}
    for name, value in settings.items():
        spark.conf.set(name, value)
    yield
    for name in settings:
        spark.conf.unset(name)


@pytest.fixture(scope="module")
def model(frame, small_tasks):
    return STAGE.fit(frame)


@pytest.fixture(scope="module")
def known(model):
    return factors(model)


@pytest.fixture
def guarded(monkeypatch):
    """Bringing a whole table to the driver now fails."""
    monkeypatch.setattr(Table, "whole", property(lambda table: table.held.take(slice(None))))


def test_it_is_the_model_that_one_machine_fits(model):
    assert [bool(table.remote) for table in model._tables] == [True, False]
    twin, local = pickle.loads(pickle.dumps(model)), STAGE.fit(TABLE)
    np.testing.assert_allclose(*(each.transform(TABLE)["prediction"] for each in (twin, local)), atol=1e-4)


def test_it_saves_loads_and_transforms_there(model, frame, session, tmp_path, guarded):
    model.save(tmp_path)
    loaded, theirs = ALSModel.load(tmp_path), MLLIB.ALSModel.load(str(tmp_path))
    assert loaded._tables[0].remote
    rows = frame.selectExpr("user + if(item = 4, 1, 0) AS user", "item")
    expected = predictions(theirs.transform(rows))
    scored = model.transform(rows)
    assert scored.columns == ["user", "item", "prediction"] and scored.select(rows["user"]).columns
    assert predictions(scored) == expected
    assert predictions(model.transform(session.createDataFrame(rows.toPandas()))) == expected
    warm = [row for row in expected if row[2] != "nan"]
    assert predictions(loaded.setColdStartStrategy("drop").transform(rows)) == warm != expected


def test_it_recommends_there(model, known, frame, guarded):
    users, items = known
    assert_best(model.recommendForAllUsers(3).collect(), users, items, 3)
    assert_best(model.recommendForAllItems(30).collect(), items, users, 30)
    some = frame.where("user < -40").selectExpr("user", "user + 50 AS item")
    few_users, few_items = {key: users[key] for key in (-50, -43)}, {0: items[0]}
    assert_best(model.recommendForUserSubset(some, 2).collect(), few_users, items, 2)
    assert_best(model.recommendForItemSubset(some, 2).collect(), few_items, users, 2)
    local = pa.table({"user": [-50, -43, -44], "item": [0, 0, 7]}).to_pandas()
    assert_best(model.recommendForUserSubset(local, 2).values.tolist(), few_users, items, 2)
    assert_best(model.recommendForItemSubset(local, 2).values.tolist(), few_items, users, 2)


def test_a_search_with_more_items_than_users_and_wide_ids(spark, frame, guarded):
    spark.conf.set("spark.firesteel.taskMemory", "1MB")
    rows = frame.selectExpr("item AS user", "user + 4611686018427387904 AS item", "rating")
    stage, evaluator = (
        ALS(rank=3, maxIter=1, coldStartStrategy="drop"),
        RegressionEvaluator(labelCol="rating"),
    )
    search = TrainValidationSplit(estimator=stage, estimatorParamMaps=[{}], evaluator=evaluator).fit(rows)
    assert search.validationMetrics[0] < np.std(TABLE["rating"])
    assert search.bestModel._tables[1].remote
    assert set(factors(search.bestModel)[1]) == set(TABLE["user"].to_numpy() + 2**62)


def stored(spark):
    return set(spark.sparkContext._jsc.getPersistentRDDs())


def test_a_fit_leaves_only_its_larger_table_stored_and_a_failure_nothing(spark, frame):
    before = stored(spark)
    with pytest.raises(IllegalArgumentException, match="overflowed"):
        ALS(rank=2, maxIter=1).fit(frame.selectExpr("user", "item", "rating * 1e30 AS rating"))

    def refuse(_):
        raise IllegalArgumentException("refused")

    with pytest.raises(IllegalArgumentException, match="refused"):
        open_frame(frame).dataset([]).map(refuse).keep("MEMORY_ONLY")
    assert not stored(spark) - before
    model = ALS(rank=2, maxIter=0).fit(frame)
    assert len(stored(spark) - before) == 1 and model._tables[0].remote


def test_a_shuffle_gives_each_group_its_own_partition(frame):
    data = open_frame(frame).dataset([]).regroup(lambda _: enumerate("abcdefg"), lambda key, _: key, 7)
    rows = data.frame.selectExpr("position", "spark_partition_id()").distinct().collect()
    assert sorted(map(tuple, rows)) == [(key, key) for key in range(7)]
