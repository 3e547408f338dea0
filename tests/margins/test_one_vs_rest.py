import threading
import warnings

import numpy as np
import pytest
from scipy.special import expit

from firesteel.algorithms.lockstep import in_lockstep
from firesteel.core.errors import (
    ConvergenceWarning,
    IllegalArgumentException,
    InterchangeWarning,
    NotAvailable,
)
from firesteel.engine.local import LocalDataset
from firesteel.ml import Pipeline
from firesteel.ml.classification import (
    DecisionTreeClassifier,
    LinearSVC,
    LogisticRegression,
    MultilayerPerceptronClassifier,
    NaiveBayes,
    OneVsRest,
    OneVsRestModel,
    RandomForestClassifier,
)
from firesteel.ml.evaluation import MulticlassClassificationEvaluator
from firesteel.ml.regression import DecisionTreeRegressor
from firesteel.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder
from tests.compare import MLLIB
from tests.logistic.support import sample, table
from tests.margins.own_classifier import NearestMean
from tests.margins.support import numbers, on_spark

FEATURES, LABELS, WEIGHTS = DATA = sample(classes=3, rows=200)


@pytest.mark.parametrize(
    "inner",
    [
        LogisticRegression(regParam=0.01, elasticNetParam=0.5),
        LinearSVC(regParam=0.1),
        NaiveBayes(modelType="gaussian"),
        RandomForestClassifier(numTrees=3),
    ],
    ids=type,
)
def test_each_class_gets_the_model_that_it_would_alone(inner, many_blocks):
    model = OneVsRest(classifier=inner, weightCol="weight").fit(data := table(*DATA))
    sides = [table(FEATURES, label == LABELS, WEIGHTS) for label in range(3)]
    alone = [inner.fit(side, {inner.weightCol: "weight"}).transform(data) for side in sides]
    expected = np.stack([numbers(each, "rawPrediction")[:, 1] for each in alone], axis=1)
    scored = model.transform(data)
    assert scored.column_names[3:] == ["rawPrediction", "prediction"]
    np.testing.assert_allclose(numbers(scored, "rawPrediction"), expected, 1e-7, 1e-7)
    np.testing.assert_array_equal(numbers(scored, "prediction"), expected.argmax(axis=1))
    assert model.predict(FEATURES[0]) == expected[0].argmax()
    if hasattr(inner, "getRegParam"):
        assert model.models[2].summary.areaUnderROC == pytest.approx(
            model.models[2].copy()._set(labelCol="label").evaluate(sides[2]).areaUnderROC
        )


def test_the_classes_of_a_linear_model_share_their_passes(monkeypatch):
    passes, aggregate = [], LocalDataset.aggregate
    monkeypatch.setattr(LocalDataset, "aggregate", lambda *given: passes.append(1) or aggregate(*given))
    model = OneVsRest(classifier=LogisticRegression(regParam=0.01)).fit(table(*sample(classes=8)))
    assert len(passes) <= 3 + max(each.summary.totalIterations for each in model.models)


def test_an_error_in_one_fit_ends_the_others():
    ended = threading.Event()

    def endless(data):
        try:
            while True:
                data.aggregate(abs, max)
        finally:
            ended.set()

    with pytest.raises(ZeroDivisionError):
        in_lockstep(LocalDataset(lambda: [0]), [endless, lambda data: 1 / data.aggregate(abs, max)])
    assert ended.wait(30)


def test_a_pure_leaf_beats_a_large_one():
    """At x = 2, class 1's leaf holds 80 of its rows among 160, and class 2's holds 20 among 20."""
    x, labels = np.repeat([0, 1, 1, 2], [300, 60, 80, 20]), np.repeat([1, 0, 1, 2], [300, 60, 80, 20])
    model = OneVsRest(classifier=DecisionTreeClassifier(maxDepth=1)).fit(table(x[:, None], labels))
    np.testing.assert_allclose(model.predictRaw([2.0]).toArray(), [60 / 160, 80 / 160, 1])


@pytest.mark.parametrize(
    "inner", [LogisticRegression(), LinearSVC(), NaiveBayes(modelType="gaussian")], ids=type
)
def test_a_class_that_never_occurs_is_never_predicted(inner):
    x = np.linspace(-1, 1, 30)
    data = table(x[:, None], 1 + 2 * (x > 0))
    assert (
        numbers(OneVsRest(classifier=inner).fit(data).transform(data), "prediction").tolist()
        == [1] * 15 + [3] * 15
    )


@pytest.mark.parametrize(
    "inner",
    [LinearSVC(), LogisticRegression(family="multinomial"), LogisticRegression(fitIntercept=False)],
    ids=["svc", "multinomial", "no intercept"],
)
def test_labels_from_one_never_give_class_zero_where_every_model_says_no(inner, tmp_path):
    random = np.random.default_rng(0)
    features, labels = random.normal(size=(300, 2)) + 1, random.integers(1, 7, 300)
    OneVsRest(classifier=inner).fit(data := table(features, labels)).save(tmp_path)
    assert numbers(OneVsRestModel.load(tmp_path).transform(data), "prediction").min() >= 1


def test_among_perceptrons_the_surest_wins():
    inner = MultilayerPerceptronClassifier(layers=[FEATURES.shape[1], 4, 2], maxIter=30)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = OneVsRest(classifier=inner).fit(data := table(FEATURES, LABELS))
    shares = np.stack([numbers(each.transform(data), "probability")[:, 1] for each in model.models], axis=1)
    np.testing.assert_allclose(expit(2 * numbers(model.transform(data), "rawPrediction")), shares, atol=1e-9)


def test_a_search_tunes_the_classifier_and_its_parameters(tmp_path):
    inner, data = LogisticRegression(elasticNetParam=1.0), table(*DATA)
    rest, other = OneVsRest(classifier=inner), DecisionTreeClassifier(maxDepth=0)
    grid = [*ParamGridBuilder().addGrid(inner.regParam, [10.0, 0.001]).build(), {rest.classifier: other}]
    evaluator = MulticlassClassificationEvaluator(metricName="accuracy")
    search = CrossValidator(estimator=Pipeline(stages=[rest]), estimatorParamMaps=grid, evaluator=evaluator)
    search.fit(data).save(tmp_path)
    found = CrossValidatorModel.load(tmp_path)
    assert (
        found.avgMetrics[0] == pytest.approx(found.avgMetrics[2])
        and found.avgMetrics[1] > found.avgMetrics[0]
    )
    assert [each.getRegParam() for each in found.bestModel.stages[0].models] == [0.001] * 3


@pytest.mark.parametrize("kind", ["DataFrame", "Arrow"])
def test_a_users_own_classifier(kind, session, tmp_path):
    data = table(*DATA) if kind == "Arrow" else session.createDataFrame(table(*DATA))
    with pytest.warns(InterchangeWarning, match="NearestMean"):
        OneVsRest(classifier=NearestMean(), rawPredictionCol="scores").fit(data).save(tmp_path)
    scored = (model := OneVsRestModel.load(tmp_path)).transform(data)
    means = np.array([FEATURES[label == LABELS].mean(axis=0) for label in range(3)])
    expected = -((FEATURES[:, None] - means) ** 2).sum(axis=2)
    assert type(scored) is type(data) and scored.schema.names == [*data.schema.names, "scores", "prediction"]
    np.testing.assert_allclose(numbers(scored, "scores"), expected)
    np.testing.assert_array_equal(numbers(scored, "prediction"), expected.argmax(axis=1))
    with pytest.raises(NotAvailable, match="Use transform"):
        model.predict(FEATURES[0])


def test_it_agrees_with_spark_and_takes_mllibs_classifier(distributed, tmp_path):
    frame = on_spark(distributed, FEATURES[:, :4], 1, label=LABELS > 0, weight=WEIGHTS)
    inner = MLLIB.NaiveBayes(modelType="gaussian")
    expected = numbers(
        MLLIB.OneVsRest(classifier=inner, weightCol="weight").fit(frame).transform(frame), "rawPrediction"
    )
    for classifier in (NaiveBayes(modelType="gaussian"), inner):
        model = OneVsRest(classifier=classifier, weightCol="weight", parallelism=2).fit(frame)
        np.testing.assert_allclose(numbers(model.transform(frame), "rawPrediction"), expected, 1e-9)
    model.save(tmp_path)
    loaded = MLLIB.OneVsRestModel.load(str(tmp_path))
    np.testing.assert_allclose(numbers(loaded.transform(frame), "rawPrediction"), expected, 1e-9)


def test_spark_scores_our_trees_as_we_do(spark, tmp_path):
    model = OneVsRest(classifier=DecisionTreeClassifier(maxDepth=3)).fit(data := table(FEATURES, LABELS > 0))
    model.save(tmp_path)
    found = MLLIB.OneVsRestModel.load(str(tmp_path)).transform(on_spark(spark, FEATURES, 1))
    np.testing.assert_allclose(
        numbers(found, "rawPrediction"), numbers(model.transform(data), "rawPrediction")
    )


@pytest.mark.parametrize(
    ("chosen", "labels", "message"),
    [
        ({}, [0, 1], "classifier is not set"),
        ({"classifier": LinearSVC()}, [0, 2.5], "'label' holds 2.5"),
        ({"classifier": NaiveBayes()}, [0, -1], "'label' holds -1"),
        ({"classifier": NearestMean()}, [0, np.nan], "'label' holds NaN"),
        ({"classifier": NearestMean(), "weightCol": "label"}, [0, 1], "NearestMean takes no weights"),
        ({"classifier": DecisionTreeRegressor()}, [0, 1], "is no classifier"),
    ],
)
def test_bad_input(chosen, labels, message):
    with pytest.raises(IllegalArgumentException, match=f"OneVsRest: .*{message}"):
        OneVsRest(**chosen).fit(table([[0.0], [1.0]], labels))
