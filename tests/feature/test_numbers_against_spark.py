"""Scalers, binning and vector stages beside MLlib's, on ties, zeros, NaN and both vector layouts."""

import math

import numpy as np
import pytest

from tests.compare import MLLIB, OURS, assert_same_frame, assert_same_value

NAMES = ["word", "x", "gappy", "count", "mixed", "holed", "codes"]
INF = math.inf


def rows(ml, seed):
    random = np.random.default_rng(seed)
    for index in range(60):
        cells = np.append(random.normal(size=6).round(1) * (random.random(6) < 0.6), [0.0, 4.0])
        stored = np.flatnonzero((cells != 0) | (random.random(8) < 0.1))
        codes = {0: index % 3, 1: index % 2 * 7.5, 2: random.normal(), 4: index % 4 * 1e7}
        yield (
            "abcdefgaab"[index % 10],
            float(random.normal()),
            {3: None, 4: math.nan}.get(index, float(random.integers(0, 9))),
            int(random.integers(0, 4)),
            ml.Vectors.sparse(8, stored, cells[stored]) if index % 3 else ml.Vectors.dense(cells),
            ml.Vectors.dense(np.where(random.random(3) < 0.2, math.nan, cells[:3])),
            ml.Vectors.sparse(5, {slot: value for slot, value in codes.items() if value}),
        )


def prepared(engine, ml, seed):
    """With an index, a one-hot vector, and assembled vectors that hold them."""
    frame = engine.createDataFrame(list(rows(ml, seed)), NAMES)
    stages = [
        ml.StringIndexer(inputCol="word", outputCol="id"),
        ml.OneHotEncoder(inputCol="id", outputCol="hot"),
        ml.VectorAssembler(inputCols=["id", "x", "hot", "count"], outputCol="all"),
        ml.VectorAssembler(inputCols=["x", "id"], outputCol="few"),
    ]
    return ml.Pipeline(stages=stages).fit(frame).transform(frame)


@pytest.fixture(scope="module")
def frames(spark, session):
    theirs = [prepared(spark, MLLIB, seed).coalesce(1).localCheckpoint() for seed in (1, 2)]
    return {OURS: [prepared(session, OURS, seed) for seed in (1, 2)], MLLIB: theirs}


def on_each(name, columns=("mixed", "all"), **settings):
    return [(name, {"inputCol": column, **settings}) for column in columns]


EVERY_KIND = ("mixed", "all", "holed")

# Each list is one pipeline, whose stages write o0, o1 and so on.
PIPELINES = {
    "min-max": on_each("MinMaxScaler", (*EVERY_KIND, "hot")) + on_each("MinMaxScaler", min=-2.0, max=0.5),
    "max-abs": on_each("MaxAbsScaler", EVERY_KIND),
    "robust": on_each("RobustScaler", EVERY_KIND, lower=0.1, upper=0.7)
    + on_each("RobustScaler", withCentering=True, withScaling=False),
    "norms": [each for p in (1.0, 2.0, 2.5, INF) for each in on_each("Normalizer", EVERY_KIND, p=p)],
    "binarise": on_each("Binarizer", (*EVERY_KIND, "x"), threshold=0.3)
    + on_each("Binarizer", threshold=-0.2),
    "bucket": on_each("Bucketizer", ("gappy", "count"), splits=[0, 1, 2.5, 8], handleInvalid="keep"),
    "bucket skip": on_each("Bucketizer", ["gappy"], splits=[-INF, 1e-4, 4, INF], handleInvalid="skip"),
    "quantiles": on_each("QuantileDiscretizer", ("gappy", "x", "count"), numBuckets=7, handleInvalid="keep"),
    "index": on_each("VectorIndexer", ["codes"], maxCategories=4)
    + on_each("VectorIndexer", ["all"], maxCategories=4),
    "slice": on_each("VectorSlicer", indices=[7, 0, 3, 2])
    + on_each("VectorSlicer", ["all"], indices=[4], names=["hot_a", "id"]),
    "polynomials": on_each("PolynomialExpansion", EVERY_KIND, degree=3)
    + on_each("PolynomialExpansion", degree=1)
    + on_each("Normalizer", ["o1"])
    + on_each("MaxAbsScaler", ["o1"]),
    "cosines": on_each("DCT") + on_each("DCT", inverse=True),
    "factors": on_each("ElementwiseProduct", ["mixed"], scalingVec=[2, 0, -1, 1, 1, 1, 3, 0.5]),
    "interact": [
        ("Interaction", {"inputCols": names})
        for names in (["id"], ["few"], ["x", "count"], ["id", "hot"], ["few", "x", "hot"])
    ],
    "one after another": on_each("RobustScaler", ["all"])
    + on_each("MinMaxScaler", ["o0"])
    + on_each("VectorSlicer", ["o1"], indices=[8, 1, 0, 2]),
    "buckets as categories": on_each("QuantileDiscretizer", ["x"], numBuckets=3)
    + [("Interaction", {"inputCols": ["o0", "count"]})]
    + on_each("OneHotEncoder", ["o0"]),
}
MEMBERS = ("originalMin", "originalMax", "maxAbs", "median", "range", "numFeatures")


@pytest.mark.parametrize("name", PIPELINES)
def test_output_equals_sparks(name, frames, spark):
    models, results = [], []
    for ml, (training, new) in frames.items():
        listed = enumerate(PIPELINES[name])
        stages = [getattr(ml, kind)(outputCol=f"o{index}", **settings) for index, (kind, settings) in listed]
        models.append(ml.Pipeline(stages=stages).fit(training))
        results.append(models[-1].transform(training.union(new) if name != "index" else new))
    layout = spark.version.startswith("3.")  # Spark 4 has another rule for which vectors it keeps sparse.
    assert_same_frame(*results, layout=layout)
    for ours, theirs in zip(*(model.stages for model in models)):
        assert repr(ours).replace(ours.uid, "") == repr(theirs).replace(theirs.uid, "")
        for member in MEMBERS:
            if hasattr(theirs, member):
                assert_same_value(getattr(ours, member), getattr(theirs, member), layout=layout)
        if hasattr(theirs, "categoryMaps"):
            assert ours.categoryMaps == {slot: dict(each) for slot, each in theirs.categoryMaps.items()}


def test_a_size_hint_skips_the_rows_that_spark_skips(spark, session):
    results = []
    for engine, ml in ((session, OURS), (spark, MLLIB)):
        vectors = [ml.Vectors.dense(1, 2), None, ml.Vectors.sparse(3, {1: 1}), ml.Vectors.sparse(2, {1: 5})]
        frame = engine.createDataFrame([(vector,) for vector in vectors], ["v"])
        hints = [
            ml.VectorSizeHint(inputCol="v", size=2, handleInvalid=each) for each in ("skip", "optimistic")
        ]
        results.append([hint.transform(frame) for hint in hints])
    for ours, theirs in zip(*results):
        assert_same_frame(ours, theirs)


def test_unseen_categories_are_kept_or_skipped_as_in_spark(spark, session):
    found = []
    for engine, ml in ((session, OURS), (spark, MLLIB)):
        training, new = (
            engine.createDataFrame([(ml.Vectors.dense(row),) for row in cells], ["v"])
            for cells in ([[-1, 0.1], [0, 0.2], [3, 0.3], [3, 0.4]], [[3, 9], [2, 9], [-1, 0], [0, 0]])
        )
        model = ml.VectorIndexer(inputCol="v", outputCol="o", maxCategories=3).fit(training)
        made = [model.transform(new, {model.handleInvalid: policy}) for policy in ("keep", "skip")]
        found.append([[list(row.o) for row in frame.collect()] for frame in made])
    assert found[0] == found[1]


def test_quantiles_of_a_spark_frame_are_exact_beyond_the_sample(spark):
    frame = spark.range(0, 100_000, 1, 2).selectExpr("id * 7919 % 100000 AS x")  # a permutation
    model = OURS.QuantileDiscretizer(inputCol="x", outputCol="o", numBuckets=4).fit(frame)
    assert model.getSplits() == [-INF, 24_999, 49_999, 74_999, INF]
