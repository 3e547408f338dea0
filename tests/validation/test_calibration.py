"""ProbabilityCalibrator, against scikit-learn and against probabilities that are known."""

from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression as PeerLogistic
from sklearn.model_selection import PredefinedSplit

from firesteel.algorithms import calibration
from firesteel.core.errors import IllegalArgumentException
from firesteel.ml import Pipeline, PipelineModel
from firesteel.ml import classification as learners
from firesteel.ml.classification import ProbabilityCalibrator
from firesteel.ml.evaluation import MulticlassClassificationEvaluator
from firesteel.ml.feature import ColumnTransformer, IndexToString, StringIndexer, VectorAssembler
from firesteel.ml.inspection import coefficients, featureNames
from firesteel.ml.regression import LinearRegression
from firesteel.ml.tuning import CrossValidator, ParamGridBuilder
from tests.compare import MLLIB

NAMES = ["a", "b", "c"]
ASSEMBLER = VectorAssembler(inputCols=NAMES, outputCol="features")
METHODS = pytest.mark.parametrize("method", ["sigmoid", "isotonic"])


def sample(rows=600, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=NAMES)
    truth = expit(frame.a - frame.b**2)
    return frame.assign(
        truth=truth,
        label=1.0 * (random.random(rows) < truth),
        kind=1.0 * np.digitize(frame.a + random.normal(size=rows), [-0.5, 0.7]),
        weight=random.integers(1, 4, rows),
        fold=np.arange(rows) % 3,
    )


def fitted(stage, frame):
    return Pipeline(stages=[ASSEMBLER, stage]).fit(frame)


def vectors(scored, name="probability"):
    return np.array([each.toArray() for each in scored[name]])


class Given(ClassifierMixin, BaseEstimator):
    """Lets scikit-learn calibrate scores that it is given."""

    def fit(self, scores, labels):
        self.classes_ = np.unique(labels)
        return self

    def decision_function(self, scores):
        return scores

    predict = decision_function


@pytest.mark.parametrize("classes", [2, 3])
def test_classes_match_by_name_when_each_fold_indexes_them_anew(classes):
    rows = sample()
    ranks = rows.a.add(rows.b**2).rank().astype(int) - 1
    rows["name"] = np.array(list("xyz"))[ranks * classes // len(rows)]  # equally common, so folds disagree

    def calibrated(order):
        indexer = StringIndexer(inputCol="name", outputCol="index", stringOrderType=order)
        inner = Pipeline(stages=[indexer, learners.LogisticRegression(labelCol="index", tol=1e-12)])
        return vectors(fitted(ProbabilityCalibrator(classifier=inner, foldCol="fold"), rows).transform(rows))

    np.testing.assert_allclose(calibrated("frequencyDesc"), calibrated("alphabetAsc"), atol=1e-5)


def test_a_class_that_a_folds_indexer_skips_is_named():
    rows = sample(60).assign(name=["rare", *"xy" * 29, "x"])
    indexer = StringIndexer(inputCol="name", outputCol="index", handleInvalid="skip")
    inner = Pipeline(stages=[indexer, learners.DecisionTreeClassifier(labelCol="index")])
    with pytest.raises(IllegalArgumentException, match="a fold trains on no row of class 'rare'"):
        fitted(ProbabilityCalibrator(classifier=inner), rows)


class PeerMargins(PeerLogistic):
    """From 1.10, scikit-learn calibrates a classifier's probabilities if it has any."""

    predict_proba = property()


@METHODS
def test_out_of_fold_calibration_is_scikit_learns(method):
    rows, new = sample(), sample(seed=1)
    inner = learners.LogisticRegression(tol=1e-12, weightCol="weight")
    stage = ProbabilityCalibrator(classifier=inner, method=method, foldCol="fold", weightCol="weight")
    peer = PeerMargins(C=np.inf, solver="newton-cholesky", tol=1e-12)
    peer = CalibratedClassifierCV(peer, method=method, cv=PredefinedSplit(rows.fold), ensemble=False)
    expected = peer.fit(rows[NAMES], rows.label, rows.weight).predict_proba(new[NAMES])
    scored = fitted(stage, rows).transform(new)
    np.testing.assert_allclose(vectors(scored), expected, atol=1e-5)
    assert list(scored.prediction) == list(vectors(scored).argmax(axis=1))


@METHODS
@pytest.mark.parametrize("kind", ["NaiveBayes", "RandomForestClassifier"])
def test_a_fitted_model_of_three_classes_on_a_holdout(method, kind):
    settings = {"modelType": "gaussian"} if kind == "NaiveBayes" else {"numTrees": 5}
    model, holdout = fitted(getattr(learners, kind)(labelCol="kind", **settings), sample()), sample(seed=1)
    shares = vectors(model.transform(holdout))
    scores = logit(shares) if kind == "NaiveBayes" else shares
    peer = CalibratedClassifierCV(Given(), method=method, ensemble=False).fit(scores, holdout.kind)
    calibrated = ProbabilityCalibrator(classifier=model, method=method).fit(holdout)
    np.testing.assert_allclose(vectors(calibrated.transform(holdout)), peer.predict_proba(scores), atol=1e-5)


def test_a_tree_that_memorises_is_not_believed():
    tree, rows, new = learners.DecisionTreeClassifier(maxDepth=30), sample(2000), sample(seed=1)
    errors = [
        ((vectors(fitted(stage, rows).transform(new))[:, 1] - new.truth) ** 2).mean()
        for stage in (tree, ProbabilityCalibrator(classifier=tree))
    ]
    assert errors[1] < errors[0] / 3


def test_groups_stay_in_one_fold_also_when_only_the_inner_search_names_them():
    rows = sample(150).assign(label=lambda frame: frame.fold % 2.0).reset_index().loc[np.arange(900) % 150]
    tree, metric = learners.DecisionTreeClassifier(maxDepth=30), MulticlassClassificationEvaluator()
    search = CrossValidator(estimator=tree, estimatorParamMaps=[{}], evaluator=metric, groupCol="index")
    stages = [{"classifier": tree}, {"classifier": tree, "groupCol": "index"}, {"classifier": search}]
    slopes = [fitted(ProbabilityCalibrator(**each), rows).stages[1].curves[0].slope for each in stages]
    assert slopes[0] > 5 and max(map(abs, slopes[1:])) < 1.5


def test_it_undoes_the_classifiers_balancing_weights():
    rows = sample(3000).assign(weight=lambda frame: 1 + 9 * frame.label)
    model = fitted(
        ProbabilityCalibrator(classifier=learners.LinearSVC(weightCol="weight", regParam=1.0)), rows
    )
    assert vectors(model.transform(rows))[:, 1].mean() == pytest.approx(rows.label.mean(), abs=0.02)


def test_a_grid_gives_what_separate_fits_do():
    rows = ASSEMBLER.transform(sample())
    stage = ProbabilityCalibrator(classifier=(inner := learners.LogisticRegression()))
    grid = (
        ParamGridBuilder().addGrid(inner.regParam, [0.0, 1.0]).addGrid(stage.method, ["sigmoid", "isotonic"])
    )
    grid = grid.addGrid(stage.numFolds, [2, 3]).build()
    found = [vectors(model.transform(rows)) for model in stage.fit(rows, grid)]
    np.testing.assert_array_equal(found, [vectors(stage.fit(rows, each).transform(rows)) for each in grid])
    assert len({each.tobytes() for each in found}) == 8


def test_in_a_search_behind_a_column_transformer():
    rows = sample()[[*NAMES, "label", "weight"]]
    stage = ProbabilityCalibrator(classifier=learners.LogisticRegression(), weightCol="weight")
    search = CrossValidator(
        estimator=Pipeline(stages=[ColumnTransformer([], remainder="passthrough"), stage]),
        estimatorParamMaps=ParamGridBuilder().addGrid(stage.method, ["isotonic", "sigmoid"]).build(),
        evaluator=MulticlassClassificationEvaluator(metricName="logLoss"),
    )
    assert featureNames(model := search.fit(rows)) == NAMES
    assert coefficients(model)["feature"][1:] == NAMES


def test_later_stages_see_the_new_predictions_and_a_second_calibration_replaces_the_first():
    rows = sample().assign(word=lambda frame: np.where(frame.label, "yes", "no")).drop(columns="label")
    stages = [StringIndexer(inputCol="word", outputCol="label"), ASSEMBLER, learners.LogisticRegression()]
    namer = IndexToString(inputCol="prediction", outputCol="said", labels=["no", "yes"])
    model = ProbabilityCalibrator(classifier=Pipeline(stages=[*stages, namer])).setThreshold(0.2).fit(rows)
    scored = model.transform(rows.drop(columns="word"))
    assert list(scored.said == "yes") == list(vectors(scored)[:, 1] > 0.2)
    again = ProbabilityCalibrator(classifier=model).fit(
        sample(seed=1).drop(columns="label").assign(word=rows.word)
    )
    assert vectors(again.transform(rows))[:, 1].std() < 0.05


def test_another_column_leaves_the_classifiers_probabilities():
    model, rows = fitted(learners.GBTClassifier(maxIter=2), sample()), sample(seed=1)
    scored = ProbabilityCalibrator(classifier=model, probabilityCol="better").fit(rows).transform(rows)
    np.testing.assert_array_equal(vectors(scored), vectors(model.transform(rows)))
    assert vectors(scored, "better")[:, 1].mean() == pytest.approx(rows.label.mean(), abs=0.005)


@given(st.integers(0, 99), st.integers(1, 9))
def test_a_tally_is_bounded_and_the_same_for_any_blocks(seed, blocks):
    random = np.random.default_rng(seed)
    labels = random.random(3000) < expit(scores := random.normal(size=3000))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calibration, "MOST_SCORES", 300)
        whole, *parts = (
            calibration.Tally.of(scores[rows], labels[rows], None)
            for rows in [slice(None), *np.array_split(np.arange(3000), blocks)]
        )
        (expected,), (found,) = whole.folded().parts, reduce(calibration.Tally.merge, parts).folded().parts
    np.testing.assert_array_equal(found, expected)
    assert 100 < len(found.features) <= 300 and found.sums.sum() == labels.sum()


def test_many_distinct_scores_lose_little():
    model, rows = fitted(learners.LogisticRegression(), sample()), sample(200_000, seed=1)
    (curve,) = ProbabilityCalibrator(classifier=model, method="isotonic").fit(pa.table(rows)).curves
    scores = 2 * (rows[NAMES].to_numpy() @ model.stages[1].coefficients.toArray() + model.stages[1].intercept)
    assert np.abs(curve(scores) - IsotonicRegression().fit_transform(scores, rows.label)).mean() < 1e-4


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"classifier": LinearRegression()}, {}, "LinearRegressionModel gives no scores"),
        ({"classifier": learners.LogisticRegression(threshold=0.2)}, {}, "has threshold set"),
        ({"classifier": learners.LinearSVC(rawPredictionCol="")}, {}, "empty rawPredictionCol"),
        (
            {"classifier": PipelineModel([]), "numFolds": 5},
            {},
            "numFolds is set, but the classifier is fitted",
        ),
        ({"thresholds": [1.0, 1.0, 1.0]}, {}, "3 values for 2 classes"),
        ({"weightCol": "weight"}, {"weight": 0}, "no row has a weight above 0 in column 'weight'"),
        ({"gap": 3}, {}, "gap is set, but timeCol is not"),
        ({}, {"label": 0.0}, "column 'label' holds only"),
        ({}, {"label": 1.0 * (np.arange(600) == 0)}, "stratifyCol"),
    ],
)
def test_bad_input(settings, change, message):
    stage = ProbabilityCalibrator(**{"classifier": learners.LogisticRegression(regParam=0.1)} | settings)
    with pytest.raises(IllegalArgumentException, match=f"^ProbabilityCalibrator: .*{message}"):
        fitted(stage, sample().assign(**change))


STOCK = {
    "margins": lambda: ProbabilityCalibrator(classifier=learners.LinearSVC(regParam=1.0)).setThreshold(1.0),
    "shares": lambda: ProbabilityCalibrator(classifier=learners.DecisionTreeClassifier(), method="isotonic"),
    "classes": lambda: ProbabilityCalibrator(classifier=learners.LogisticRegression(labelCol="kind")),
}


@pytest.mark.parametrize("case", STOCK)
def test_spark_runs_it_as_stock_stages(case, spark, tmp_path):
    (model := fitted(STOCK[case](), sample())).toStockStages().save(tmp_path)
    new = sample(50, seed=1)
    scored = MLLIB.PipelineModel.load(str(tmp_path)).transform(spark.createDataFrame(new))
    found, expected = scored.select("probability", "prediction").toPandas(), model.transform(new)
    np.testing.assert_allclose(vectors(found), vectors(expected), atol=1e-9)
    assert list(found.prediction) == list(expected.prediction)


def test_it_calibrates_mllibs_own_model(spark):
    rows = sample(200)
    frame = MLLIB.VectorAssembler(inputCols=NAMES, outputCol="features").transform(
        spark.createDataFrame(rows)
    )
    theirs = MLLIB.NaiveBayes(modelType="gaussian").fit(frame)
    scores = np.diff(vectors(theirs.transform(frame).toPandas(), "rawPrediction"))[:, 0]
    peer = CalibratedClassifierCV(Given(), ensemble=False).fit(scores, rows.label)
    found = ProbabilityCalibrator(classifier=theirs).fit(frame).transform(frame).toPandas()
    np.testing.assert_allclose(vectors(found), peer.predict_proba(scores), atol=1e-5)
