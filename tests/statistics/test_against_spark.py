"""Statistics, selectors, PCA and the evaluators of lists and clusters, beside real Spark's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from firesteel.ml import stat
from tests.compare import MLLIB, OURS, assert_same_frame, column

NAMES = ["numbers", "codes", "kind", "amount", "weight", "ranked", "wanted"]


def rows(ml):
    random = np.random.default_rng(3)
    mixing = random.normal(size=(7, 7))
    for index in range(300):
        kind = int(random.integers(3))
        numbers = (random.normal(size=7) @ mixing + np.arange(7) * kind / 9) * (random.random(7) < 0.7)
        codes = random.binomial(3, 0.3 + kind * np.arange(7) / 150) * np.array([1, 0.5, -1, 0, 1, 1, 1])
        vectors = [
            ml.Vectors.dense(each + 0.0)
            if index % 3
            else ml.Vectors.sparse(7, {i: x for i, x in enumerate(each) if x})
            for each in (numbers, codes)
        ]
        # Spark takes the order of a set of labels to matter.
        ranked = np.sort(random.permutation(5)[: random.integers(5)]).astype(float).tolist()
        wanted = np.sort(random.permutation(5)[: random.integers(1, 4)]).astype(float).tolist()
        amount = float(numbers[:3].sum() / 9 + random.normal())
        yield *vectors, float(kind), amount, 0.5 + random.random(), ranked, wanted


@pytest.fixture(scope="module")
def ours(session):
    return session.createDataFrame(list(rows(OURS)), NAMES)


@pytest.fixture(scope="module")
def theirs(spark):
    frame = spark.createDataFrame(list(rows(MLLIB)), NAMES).localCheckpoint()
    spark.conf.set("spark.firesteel.collectLimit", "0")
    spark.conf.set("spark.firesteel.taskMemory", "32KB")
    yield frame
    spark.conf.unset("spark.firesteel.collectLimit")
    spark.conf.unset("spark.firesteel.taskMemory")


STATISTICS = {
    "chi-square": lambda ml, frame: ml.ChiSquareTest.test(frame, "codes", "kind"),
    "flattened": lambda ml, frame: ml.ChiSquareTest.test(frame, "codes", "kind", True).orderBy(
        "featureIndex"
    ),
    "pearson": lambda ml, frame: ml.Correlation.corr(frame, "numbers"),
    "spearman": lambda ml, frame: ml.Correlation.corr(frame, "numbers", "spearman"),
    "spearman with ties": lambda ml, frame: ml.Correlation.corr(frame, "codes", "spearman"),
    "kolmogorov": lambda ml, frame: ml.KolmogorovSmirnovTest.test(frame, "amount", "norm", 0.2, 1.1),
}


@pytest.mark.parametrize("name", STATISTICS)
def test_statistics_on_both_engines(ours, theirs, name):
    import pyspark.ml.stat

    expected = STATISTICS[name](pyspark.ml.stat, theirs).localCheckpoint()
    assert_same_frame(STATISTICS[name](stat, ours), expected)
    assert_same_frame(on_spark := STATISTICS[name](stat, theirs), expected)
    assert on_spark.schema == expected.schema


def univariate(features, label, mode, threshold):
    names = {"featuresCol": "codes" if features == "categorical" else "numbers"}
    names["labelCol"] = "kind" if label == "categorical" else "amount"
    rule = {"selectionMode": mode} | ({"selectionThreshold": threshold} if threshold else {})
    return "UnivariateFeatureSelector", {"featureType": features, "labelType": label, **names, **rule}


CODES = {"featuresCol": "codes", "labelCol": "kind"}
ESTIMATORS = [
    ("ChiSqSelector", {**CODES, "selectorType": "percentile", "percentile": 0.5}),
    ("ChiSqSelector", {**CODES, "selectorType": "fpr", "fpr": 0.3}),
    univariate("categorical", "categorical", "numTopFeatures", 4),
    univariate("continuous", "categorical", "fdr", 0.2),
    univariate("continuous", "continuous", "fwe", None),
    univariate("continuous", "continuous", "percentile", None),
    ("VarianceThresholdSelector", {"featuresCol": "codes", "varianceThreshold": 0.3}),
]


def made(ml, name, settings):
    stage = getattr(ml, name)()
    for key, value in settings.items():
        stage.set(stage.getParam(key), value)
    return stage


@pytest.mark.parametrize(("name", "settings"), ESTIMATORS, ids=str)
def test_fits(ours, theirs, name, settings):
    mine, real = (made(ml, name, settings).setOutputCol("out") for ml in (OURS, MLLIB))
    mine, real = mine.fit(ours), real.fit(theirs)
    assert_same_frame(mine.transform(ours), real.transform(theirs))
    assert repr(mine).replace(mine.uid, "") == repr(real).replace(real.uid, "")
    if settings.get("selectionMode") != "fwe":  # There, Spark's order is that of its partitions.
        assert mine.selectedFeatures == real.selectedFeatures


def test_pca_up_to_the_signs_that_sparks_lapack_chooses(ours, theirs):
    mine, real = (
        ml.PCA(inputCol="numbers", outputCol="out", k=5).fit(f) for ml, f in ((OURS, ours), (MLLIB, theirs))
    )
    signs = np.sign(mine.pc.toArray()[0] * real.pc.toArray()[0])
    assert_allclose(mine.pc.toArray() * signs, real.pc.toArray(), atol=1e-9)
    assert_allclose(mine.explainedVariance.toArray(), real.explainedVariance.toArray(), atol=1e-9)
    found, expected = column(mine.transform(ours), "out"), column(real.transform(theirs), "out")
    assert_allclose([row.toArray() * signs for row in found], [row.toArray() for row in expected], atol=1e-9)
    assert repr(mine).replace(mine.uid, "") == repr(real).replace(real.uid, "")


LISTS = {"predictionCol": "ranked", "labelCol": "wanted"}
OF_RANKINGS = "meanAveragePrecision meanAveragePrecisionAtK precisionAtK ndcgAtK recallAtK"
OF_SETS = """subsetAccuracy accuracy hammingLoss precision recall f1Measure precisionByLabel recallByLabel
    f1MeasureByLabel microPrecision microRecall microF1Measure"""
CLUSTERS = {"featuresCol": "numbers", "predictionCol": "kind"}
EVALUATORS = [
    *(("RankingEvaluator", {**LISTS, "metricName": name, "k": 2}) for name in OF_RANKINGS.split()),
    *(
        ("MultilabelClassificationEvaluator", {**LISTS, "metricName": name, "metricLabel": 3.0})
        for name in OF_SETS.split()
    ),
    ("ClusteringEvaluator", CLUSTERS),
    ("ClusteringEvaluator", {**CLUSTERS, "distanceMeasure": "cosine", "weightCol": "weight"}),
]


@pytest.mark.parametrize(("name", "settings"), EVALUATORS, ids=str)
def test_evaluators(ours, theirs, name, settings):
    mine, real = (made(ml, name, settings) for ml in (OURS, MLLIB))
    assert mine.evaluate(ours) == pytest.approx(real.evaluate(theirs), rel=1e-9)
    assert mine.isLargerBetter() == real.isLargerBetter()
