"""`Summarizer`, beside Spark's and beside NumPy."""

import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.core.errors import AnalysisException, IllegalArgumentException
from firesteel.ml import Pipeline
from firesteel.ml.feature import OneHotEncoder, StandardScaler, VectorAssembler
from firesteel.ml.linalg import Vectors
from firesteel.ml.stat.summarizer import Summarizer
from firesteel.sql import functions
from tests.compare import assert_same_frame, assert_same_value

METRICS = ("mean", "sum", "variance", "std", "count", "numNonZeros", "max", "min", "normL1", "normL2")
EVERYTHING = Summarizer.metrics(*METRICS)


def sample(session, vectors):
    random, rows = np.random.default_rng(1), []
    for row in range(60):
        cells = random.normal(size=5) * (random.random(5) < [0.5, 0.2, 0, 1, 1]) + [0, 0, 0, 100, -9]
        stored = np.flatnonzero(cells)
        vector = vectors.dense(cells) if row % 3 else vectors.sparse(5, stored, cells[stored])
        rows.append((["a", "b", None, "a"][row % 4], [0.0, None, 0.5, 2.0, 3.5][row % 5], row % 7, vector))
    return session.createDataFrame([*rows, ("alone", 0.1, 1, vectors.dense(1, 2, 3, 4, 5))], list("kwnv"))


CALLS = {
    "each": lambda df, S, F: df.select([getattr(S, metric)(df.v, df.w) for metric in METRICS]),
    "unweighted": lambda df, S, F: df.agg(S.metrics(*METRICS).summary(df.v).alias("s")).select("s.*"),
    "grouped": lambda df, S, F: (
        (
            df.groupBy("k")
            .agg(F.max("n").alias("n"), S.metrics(*METRICS).summary(df.v, df.w).alias("s"))
            .select("*", "s.*")
        )
        .drop("s")
        .orderBy("k")
    ),
    "computed": lambda df, S, F: (
        df.groupBy((df.n % 2).alias("odd"), "k")
        .agg(S.metrics("std").summary(df.v, df.n + 1).std.alias("s"))
        .orderBy("k", "odd")
    ),
    "no rows": lambda df, S, F: df.filter("n < 0").select(S.count(df.v), F.count("n")),
    "no groups": lambda df, S, F: df.filter("n < 0").groupBy("k").agg(S.mean(df.v)),
}


@pytest.mark.parametrize("name", CALLS)
def test_matches_spark(spark, session, name):
    from pyspark.ml import linalg, stat
    from pyspark.sql import functions as real

    theirs = CALLS[name](sample(spark, linalg.Vectors), stat.Summarizer, real)
    assert_same_frame(CALLS[name](sample(session, Vectors), Summarizer, functions), theirs)


def test_sparks_columns_get_sparks_aggregates(spark, session):
    from pyspark.ml import linalg

    ours, theirs = (
        df.select(EVERYTHING.summary(df.v), Summarizer.max(df.v, "w"))
        for df in (sample(session, Vectors), sample(spark, linalg.Vectors))
    )
    assert ours.schema.jsonValue() == theirs.schema.jsonValue()
    assert_same_value(ours.first()[1], theirs.first()[1])


def assert_like_numpy(found, cells, weights):
    cells, weights = cells[weights > 0], weights[weights > 0]
    variance = np.cov(cells.T, aweights=weights).diagonal() if len(cells) > 1 else 0 * cells[0]
    expected = [np.average(cells, 0, weights), weights @ cells, variance, variance**0.5, len(cells)]
    expected += [(cells != 0).sum(0), cells.max(0), cells.min(0), weights @ abs(cells)]
    for metric, value in zip(METRICS, [*expected, (weights @ cells**2) ** 0.5], strict=True):
        ours = found[metric] if metric == "count" else found[metric].toArray()
        np.testing.assert_allclose(ours, value, rtol=1e-9, atol=1e-9, err_msg=metric)


@pytest.mark.parametrize("centred", [False, True])
def test_unexpanded_vectors_in_many_blocks(session, centred):
    random, rows = np.random.default_rng(2), 20_000
    keys, codes, weights = (
        np.sort(random.integers(0, 3, rows)),
        random.integers(0, 4, rows),
        random.random(rows),
    )
    far = 1e7 * keys + random.normal(size=rows)
    df = session.createDataFrame(pa.table({"k": keys, "c": codes, "x": far, "w": weights}))
    stages = [
        OneHotEncoder(inputCol="c", outputCol="h"),
        VectorAssembler(inputCols=["h", "x"], outputCol="a"),
        StandardScaler(inputCol="a", outputCol="v", withMean=centred, withStd=centred),
    ]
    df = Pipeline(stages=stages).fit(df).transform(df)
    cells = np.column_stack([np.eye(4)[codes, :3], far])
    cells = (cells - cells.mean(0)) / cells.std(0, ddof=1) if centred else cells
    assert_like_numpy(df.select(EVERYTHING.summary("v", "w")).first()[0], cells, weights)
    for key, found in df.groupBy("k").agg(EVERYTHING.summary("v", "w")).collect():
        assert_like_numpy(found, cells[keys == key], weights[keys == key])


@given(st.lists(st.tuples(st.booleans(), st.integers(1, 3), *[st.integers(-2, 2)] * 2), min_size=1))
def test_sparse_rows_match_numpy(session, rows):
    cells = np.array(rows, float)
    vectors = [(k, w, Vectors.sparse(2, {i: x for i, x in enumerate(xs) if x})) for k, w, *xs in rows]
    df = session.createDataFrame(vectors, list("kwv"))
    for key, found in df.groupBy("k").agg(EVERYTHING.summary(df.v, df.w)).collect():
        assert_like_numpy(found, cells[cells[:, 0] == key, 2:], cells[cells[:, 0] == key, 1])


def test_nan_spreads_except_to_the_extremes(session):
    df = session.createDataFrame([(Vectors.dense(x, math.nan, -math.inf),) for x in (math.nan, 2.0)], ["v"])
    found = df.select(EVERYTHING.summary(df.v)).first()[0]
    np.testing.assert_array_equal(found["max"], [2, math.nan, -math.inf])
    np.testing.assert_array_equal(found["sum"], [math.nan, math.nan, -math.inf])


@pytest.mark.parametrize(
    ("vector", "weight", "message"),
    [
        (None, 1.0, "'v' holds null"),
        (Vectors.dense(1, 2), 1.0, "'v' holds vectors of size 1 and of size 2"),
        (Vectors.dense(1), -1.0, "'w' holds the weight -1.0"),
        (Vectors.dense(1), math.nan, "'w' holds the weight NaN"),
        (Vectors.dense(1), 0.0, "'v' has no row with a weight above 0 in one of the groups"),
    ],
)
def test_bad_rows_are_named(session, vector, weight, message):
    df = session.createDataFrame([(0, Vectors.dense(1), 1.0), (1, vector, weight)], list("kvw"))
    with pytest.raises(IllegalArgumentException, match=f"Summarizer: column {message}"):
        df.groupBy("k").agg(Summarizer.mean(df.v, df.w)).collect()


def test_wrong_calls_are_refused(session):
    df = session.createDataFrame([(k, Vectors.sparse(2**30, {0: 1})) for k in range(9)], list("kv"))
    with pytest.raises(IllegalArgumentException, match="Did you mean 'mean'"):
        Summarizer.metrics("means")
    with pytest.raises(AnalysisException, match="'k' is bigint, where a vector is needed"):
        df.select(Summarizer.mean(df.k))
    with pytest.raises(AnalysisException, match="neither grouped nor aggregated"):
        df.select("k", Summarizer.mean(df.v))
    with pytest.raises(IllegalArgumentException, match=r"9 summaries .* GB"):
        df.groupBy("k").agg(Summarizer.mean(df.v)).collect()
