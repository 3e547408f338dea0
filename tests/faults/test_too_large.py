"""A job that cannot fit is refused before it is built, with its estimate and the way out."""

import pytest

from firesteel.core.errors import IllegalArgumentException
from firesteel.ml.classification import LogisticRegression, RandomForestClassifier
from firesteel.ml.evaluation import BinaryClassificationEvaluator
from firesteel.ml.feature import FeatureHasher, MinMaxScaler
from firesteel.ml.tuning import CrossValidator, ParamGridBuilder

LOGISTIC = LogisticRegression()
KNOBS = [LOGISTIC.regParam, LOGISTIC.elasticNetParam, LOGISTIC.tol, LOGISTIC.threshold]


@pytest.fixture
def wide(session, monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "1GB")
    rows = session.range(4000).selectExpr("string(id) AS id", "id % 2 AS label", "id % 500 AS many")
    return FeatureHasher(inputCols=["id"], outputCol="features", numFeatures=1_000_000).transform(rows)


def builder(values, knobs):
    grid = ParamGridBuilder()
    for knob in KNOBS[:knobs]:
        grid.addGrid(knob, [(value + 1) / values for value in range(values)])
    return grid


def search(grid, **settings):
    evaluator = BinaryClassificationEvaluator()
    return CrossValidator(estimator=LOGISTIC, estimatorParamMaps=grid, evaluator=evaluator, **settings)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (MinMaxScaler(inputCol="features"), r"1,000,000 stored numbers need \S+ GB.*sparse"),
        (LogisticRegression(labelCol="many"), r"500,000,000 coefficients need 167.6 GB.*or classes"),
        (RandomForestClassifier(numTrees=10**8), r"100,000,000 trees.*need 93.1 GB.*Lower numTrees"),
        (search(builder(100, 1).build()), r"100 models of \S+ coefficients need 1.5 GB.*numSamples"),
        (search([{}], numFolds=10**8), r"100,000,000 fits, and the limit is 1,000,000.*fewer folds"),
    ],
    ids=["dense", "classes", "trees", "models", "folds"],
)
def test_a_fit_is_refused(wide, estimator, message):
    with pytest.raises(IllegalArgumentException, match=message):
        estimator.fit(wide).transform(wide).collect()


def test_a_huge_grid_is_refused_and_can_be_sampled():
    with pytest.raises(IllegalArgumentException, match=r"1,000,000,000,000 points need \S+ GB.*sample"):
        builder(1000, 4).build()
    assert len(builder(1000, 4).sample(5)) == 5


def test_only_the_sampled_points_count_against_the_limit():
    grid = builder(100, 2).build()
    with pytest.raises(IllegalArgumentException, match="a grid of 10,000 on 101 splits"):
        search(grid, numFolds=101).countFits()
    assert search(grid, numFolds=101, numSamples=2).countFits().planned == 203
