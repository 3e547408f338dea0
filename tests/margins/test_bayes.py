import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn import naive_bayes
from sklearn.metrics import roc_auc_score

from firesteel.algorithms.bayes.fitting import Counts
from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.ml import Pipeline
from firesteel.ml.classification import NaiveBayes, NaiveBayesModel
from firesteel.ml.evaluation import BinaryClassificationEvaluator
from firesteel.ml.feature import MinMaxScaler, OneHotEncoder, VectorAssembler
from firesteel.store.folder import Folder
from tests.compare import MLLIB
from tests.logistic.support import table
from tests.margins.support import numbers, on_spark

KINDS = ["multinomial", "complement", "bernoulli", "gaussian"]
every_kind = pytest.mark.parametrize("kind", KINDS)


def sample(kind, seed=0, classes=3, rows=200):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(rows) % classes)
    counts = random.poisson(random.uniform(0.1, 2, (classes, 6))[labels]) * 1.0
    features = {"bernoulli": np.minimum(counts, 1), "gaussian": counts * random.normal(1, 2, counts.shape)}
    return features.get(kind, counts), labels, random.uniform(0.2, 3, rows)


@every_kind
def test_it_fits_and_scores_as_spark_does(kind, spark, tmp_path):
    features, labels, weights = sample(kind)
    settings = {"modelType": kind, "smoothing": 0.3, "weightCol": "weight", "thresholds": [0.5, 1.0, 2.0]}
    frame = on_spark(spark, features, label=labels, weight=weights)
    ours, theirs = (
        NaiveBayes(**settings).fit(table(features, labels, weights)),
        MLLIB.NaiveBayes(**settings).fit(frame),
    )
    for member in ("pi", "theta", "sigma"):
        np.testing.assert_allclose(getattr(ours, member).toArray(), getattr(theirs, member).toArray(), 1e-9)
    assert repr(ours).replace(ours.uid, theirs.uid) == repr(theirs)
    ours.save(tmp_path)
    expected = MLLIB.NaiveBayesModel.load(str(tmp_path)).transform(frame).localCheckpoint()
    for name in ("rawPrediction", "probability", "prediction"):
        wanted = numbers(expected, name)
        for layout in ("dense", "sparse"):
            found = numbers(ours.transform(table(features, labels, layout=layout)), name)
            np.testing.assert_allclose(found, wanted, 1e-9, 1e-9)


@every_kind
@given(seed=st.integers(0, 999), classes=st.integers(2, 5), layout=st.sampled_from(["dense", "sparse"]))
def test_probabilities_equal_scikit_learns(kind, seed, classes, layout):
    features, labels, _ = sample(kind, seed, classes, rows=20 * classes)  # Equal classes hide Spark's prior.
    data, expected = table(features, labels, layout=layout), getattr(naive_bayes, f"{kind.title()}NB")()
    found = numbers(NaiveBayes(modelType=kind).fit(data).transform(data), "probability")
    np.testing.assert_allclose(found, expected.fit(features, labels).predict_proba(features), atol=1e-9)


@every_kind
def test_blocks_that_lack_classes_add_up(kind, many_blocks):
    features, labels, weights = sample(kind, rows=600)
    order = labels.argsort()
    model = NaiveBayes(modelType=kind, weightCol="weight").fit(
        table(features[order], labels[order], weights[order])
    )
    peer = getattr(naive_bayes, f"{kind.title()}NB")().fit(features, labels, weights)
    np.testing.assert_allclose(
        model.theta.toArray(), peer.theta_ if kind == "gaussian" else peer.feature_log_prob_
    )


@every_kind
def test_a_label_that_never_occurs_keeps_the_others_their_numbers(kind):
    features, labels, _ = sample(kind)
    features[:, 0] = 1.0
    plain, gapped = (
        NaiveBayes(modelType=kind).fit(table(features, each)) for each in (labels, 2 * labels + 1)
    )
    found, expected = (model.transform(table(features, labels)) for model in (gapped, plain))
    np.testing.assert_array_equal(numbers(found, "prediction"), 2 * numbers(expected, "prediction") + 1)
    np.testing.assert_allclose(numbers(found, "probability")[:, 1::2], numbers(expected, "probability"))


@pytest.mark.parametrize("kind", KINDS[:3])
def test_no_smoothing_rules_classes_out_and_gives_no_nan(kind):
    data = table([[1, 1, 0, 0], [1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 1, 0]], [0, 0, 1, 1])
    model = NaiveBayes(modelType=kind, smoothing=0.0).fit(data)
    np.testing.assert_array_equal(
        numbers(model.transform(data), "probability"), [[1, 0], [1, 0], [0, 1], [0, 1]]
    )
    assert model.predictProbability([0, 0, 1, 1]).toArray().tolist() == [0, 1]  # No class has the last word.
    assert model.predictProbability([1, 0, 1, 0]).toArray().tolist() == [0.5, 0.5]


def test_gaussian_features_far_from_zero_or_constant_keep_their_digits():
    random, labels = np.random.default_rng(0), np.arange(100) % 2
    features = np.column_stack([1.7e9 + labels + random.normal(size=100), labels, np.zeros(100)])
    model = NaiveBayes(modelType="gaussian").fit(table(features, labels))
    mean, variance = model.theta.toArray(), model.sigma.toArray()
    np.testing.assert_allclose(variance[:, 0], [features[labels == k, 0].var() for k in (0, 1)], 1e-6)
    expected = (norm.logpdf(features[:, None], mean, variance**0.5) + np.log(2 * np.pi) / 2).sum(axis=2)
    found = numbers(model.transform(table(features, labels, layout="sparse")), "rawPrediction")
    np.testing.assert_allclose(found, expected + np.log(0.5), 1e-9)
    flat = NaiveBayes(modelType="gaussian").fit(table([[3.0]] * 4, [0, 1, 1, 1]))
    np.testing.assert_allclose(flat.predictProbability([3.0]).toArray(), [0.25, 0.75])


@pytest.mark.parametrize("kind", ["multinomial", "gaussian"])
def test_encoded_and_scaled_columns_give_what_their_cells_do(kind):
    features, labels, _ = sample("multinomial")
    data = pa.table({"a": features[:, 0], "b": features[:, 1] - 5, "label": labels * 1.0})
    stages = [
        OneHotEncoder(inputCol="a", outputCol="hot"),
        VectorAssembler(inputCols=["hot", "b"], outputCol="all"),
        MinMaxScaler(inputCol="all", outputCol="features"),
    ]
    scored = Pipeline(stages=[*stages, NaiveBayes(modelType=kind)]).fit(data).transform(data)
    cells = table(numbers(scored, "features"), labels)
    expected = NaiveBayes(modelType=kind).fit(cells).transform(cells)
    np.testing.assert_allclose(numbers(scored, "rawPrediction"), numbers(expected, "rawPrediction"), 1e-9)


def test_a_grid_takes_one_pass(monkeypatch):
    data, learner, passes, count = table(*sample("multinomial")), NaiveBayes(), [], Counts.of
    grid = [{learner.smoothing: s, learner.modelType: kind} for s in (0.1, 2.0) for kind in KINDS[:2]]
    alone = [learner.fit(data, each).theta for each in grid]
    monkeypatch.setattr(Counts, "of", lambda block: passes.append(1) or count(block))
    assert [model.theta for model in learner.fit(data, grid)] == alone and len(passes) == 1


@pytest.mark.parametrize("probability", ["probability", ""])
def test_the_area_under_the_curve_ranks_by_probability(probability):
    features, labels, _ = sample("gaussian", classes=2)
    model = NaiveBayes(modelType="gaussian", probabilityCol=probability).fit(data := table(features, labels))
    expected = roc_auc_score(
        labels, naive_bayes.GaussianNB().fit(features, labels).predict_proba(features)[:, 1]
    )
    assert BinaryClassificationEvaluator().evaluate(model.transform(data)) == pytest.approx(expected)


@pytest.mark.parametrize(("kind", "value"), [("multinomial", -1.0), ("bernoulli", 0.5), ("gaussian", np.inf)])
def test_a_value_that_the_kind_cannot_take_is_named_by_its_column(kind, value):
    good = {"a": [1.0, 0.0], "b": [0.0, 1.0], "label": [0.0, 1.0]}
    stages = [VectorAssembler(inputCols=["a", "b"], outputCol="features"), NaiveBayes(modelType=kind)]
    model, bad = Pipeline(stages=stages).fit(pa.table(good)), pa.table(good | {"b": [0.0, value]})
    for action in (Pipeline(stages=stages).fit, model.transform):
        with pytest.raises(
            IllegalArgumentException, match=f"NaiveBayes.*{value} in slot 1, which comes from 'b'"
        ):
            action(bad)
    with pytest.raises(IllegalArgumentException, match=f"NaiveBayesModel.*{value} in slot 0"):
        model.stages[1].predict([value, 0.0])


@every_kind
def test_bad_labels_weights_and_thresholds(kind):
    for data, settings, message in [
        (table([[1], [0]], [0, 1.5]), {}, "'label' holds 1.5"),
        (table([[1], [0]], [0, 1], [1.0, -1.0]), {"weightCol": "weight"}, "'weight' holds -1.0"),
        (table([[1], [0]], [0, 1], [0.0, 0.0]), {"weightCol": "weight"}, "only zeros"),
        (table([[1], [0]], [0, 1]), {"thresholds": [1.0] * 3}, "3 values for 2 classes"),
    ]:
        with pytest.raises(IllegalArgumentException, match=message):
            NaiveBayes(modelType=kind, **settings).fit(data)


def test_counts_whose_sum_overflows():
    with pytest.raises(IllegalArgumentException, match="'features' holds values whose sum overflows"):
        NaiveBayes().fit(table([[1e308], [1e308], [1.0]], [0, 0, 1]))


def test_a_saved_model_whose_parts_disagree_is_refused(tmp_path):
    for classes in (2, 3):
        NaiveBayes().fit(table(*sample("multinomial", classes=classes))).save(tmp_path / str(classes))
    two, three = (Folder(tmp_path / name).read_table() for name in "23")
    Folder(tmp_path / "2").write_table(two.set_column(0, "pi", three["pi"]))
    with pytest.raises(StorageError, match="differ in size"):
        NaiveBayesModel.load(tmp_path / "2")
