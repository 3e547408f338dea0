import numpy as np
import pytest
from numpy.testing import assert_allclose

from firesteel.ml.feature import SVD
from firesteel.mllib.linalg.distributed import RowMatrix
from tests.compare import MLLIB, OURS, column
from tests.patterns.reference import rules_of, sequences_of, sets_of
from tests.patterns.test_svd import assert_decomposes, words


@pytest.fixture
def distributed(spark):
    spark.conf.set("spark.firesteel.collectLimit", "0")
    yield spark
    spark.conf.unset("spark.firesteel.collectLimit")


def some_items(random, most):
    picks = random.choice(8, random.integers(most + 1), False, np.arange(1, 9) / 36).tolist()
    return [None if pick == 5 else 2**60 + pick for pick in picks]


def test_item_sets_rules_and_suggestions_equal_sparks_and_move_both_ways(distributed, session, tmp_path):
    random, schema = np.random.default_rng(0), "bought array<long>"
    rows = [(some_items(random, 5) if index % 20 else None,) for index in range(105)]
    frame, embedded = distributed.createDataFrame(rows, schema), session.createDataFrame(rows, schema)
    settings = {"itemsCol": "bought", "minSupport": 0.07, "minConfidence": 0.9, "numPartitions": 2}
    ours, theirs = (ml.FPGrowth(**settings).fit(frame).setMinConfidence(0.45) for ml in (OURS, MLLIB))
    ours.save(tmp_path / "ours"), theirs.save(str(tmp_path / "theirs"))
    for name in ("freqItemsets", "associationRules"):
        assert getattr(ours, name).schema == getattr(theirs, name).schema

    def results(model, data):
        suggested = list(map(set, column(model.transform(data), "prediction")))
        return sets_of(model), rules_of(model), suggested, repr(model).partition(",")[2]

    expected = results(theirs, frame)
    assert all(expected) and results(ours, frame) == expected
    assert results(OURS.FPGrowthModel.load(tmp_path / "theirs"), embedded) == expected
    assert results(MLLIB.FPGrowthModel.load(str(tmp_path / "ours")), frame) == expected


def test_sequences_equal_sparks(distributed):
    random = np.random.default_rng(1)
    rows = [([some_items(random, 3) for _ in range(random.integers(5))],) for _ in range(60)]
    frame = distributed.createDataFrame([*rows, (None,)], "visits array<array<long>>")
    settings = {"sequenceCol": "visits", "minSupport": 0.05, "maxPatternLength": 3}
    ours, theirs = (ml.PrefixSpan(**settings).findFrequentSequentialPatterns(frame) for ml in (OURS, MLLIB))
    assert ours.schema == theirs.schema and sequences_of(ours) == sequences_of(theirs)


def test_a_row_matrix_on_sparks_rdds_and_frames_equals_mllibs(distributed):
    from pyspark.mllib.linalg import Vectors
    from pyspark.mllib.linalg import distributed as mllib

    cells = np.random.default_rng(2).normal(1, size=(30, 4)).clip(0)
    rdd = distributed.sparkContext.parallelize([Vectors.sparse(4, {2: 3.0}), *cells.tolist()], 2)
    ours, theirs = RowMatrix(rdd), mllib.RowMatrix(rdd)
    assert (ours.numRows(), ours.numCols(), ours.rows.collect()) == (31, 4, theirs.rows.collect())
    summary, wanted = ours.computeColumnSummaryStatistics(), theirs.computeColumnSummaryStatistics()
    for name in ("count", "mean", "variance", "numNonzeros", "max", "min", "normL1", "normL2"):
        assert_allclose(getattr(summary, name)(), getattr(wanted, name)())
    assert_allclose(*(abs(each.computePrincipalComponents(2).toArray()) for each in (ours, theirs)))
    expected = theirs.computeSVD(3, computeU=True)
    for matrix in (ours, RowMatrix(theirs.rows.map(lambda row: (row,)).toDF())):
        found = matrix.computeSVD(3, computeU=True)
        signs, left = np.sign(found.V.toArray()[0] * expected.V.toArray()[0]), found.U.rows.collect()
        assert_allclose(found.s, expected.s)
        assert_allclose(found.V.toArray() * signs, expected.V.toArray())
        assert_allclose(np.array(left) * signs, expected.U.rows.collect())
        assert type(left[0]) is type(Vectors.dense(1))


def test_wide_vectors_are_decomposed_on_the_executors(distributed):
    cells = words(60, 3000)
    rows = [(MLLIB.Vectors.sparse(3000, row.indices, row.data),) for row in cells]
    model = SVD(k=3, inputCol="x").fit(distributed.createDataFrame(rows, ["x"]))
    assert_decomposes(model, cells.toarray())
