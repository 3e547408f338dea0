"""`ml.functions`, and columns that hold vectors inside other types."""

import numpy as np
import pyarrow as pa
import pytest

from firesteel.core.errors import AnalysisException, IllegalArgumentException
from firesteel.engine import open_frame
from firesteel.ml import functions as ml
from firesteel.ml.common import inherit_doc, since
from firesteel.ml.feature import SQLTransformer, VectorAssembler
from firesteel.ml.linalg import Matrices, Vectors
from firesteel.sql import Row, functions
from firesteel.sql.types import from_arrow_type, to_arrow_type
from tests.compare import column


def sample(session, vectors):
    cells = [vectors.dense(1.1, 0), vectors.sparse(4, [1, 3], [2, 1e300]), vectors.sparse(2, [], [])]
    rows = [(n, n / 4, [n, 2, 3, 4], v, (n, 0.5)) for n, v in enumerate(cells)]
    return session.createDataFrame(rows, [*"nxav", "pair"]).coalesce(1)


def predicting(model, gives, shapes, *columns):
    def call(df, M, F):
        kind = from_arrow_type(to_arrow_type(gives))
        if M is not ml:
            kind = df.sparkSession.createDataFrame([], f"a {gives}").schema[0].dataType
        udf = M.predict_batch_udf(lambda: model, return_type=kind, batch_size=2, input_tensor_shapes=shapes)
        return [udf(*map(F.expr, columns))]

    return call


CALLS = {
    "to array": lambda df, M, F: [M.vector_to_array(df.v), M.vector_to_array(df.v, "float32")[1]],
    "to vector": lambda df, M, F: [M.array_to_vector(df.a), M.array_to_vector(F.array(df.x, df.n))],
    "both": lambda df, M, F: [M.array_to_vector(M.vector_to_array(df.v, "float32")).alias("v")],
    "batches": predicting(lambda x: x * 0 + len(x), "int", None, "n"),
    "tensor": predicting(lambda a: a[:, 1] / 2, "array<float>", [[2, 2]], "a"),
    "several": predicting(lambda x, a: a.sum(1) * x, "double", {1: [4]}, "x", "a"),
    "struct in": predicting(lambda x: x.sum(1, keepdims=True), "double", [[2]], "pair"),
    "dict": predicting(lambda a: {"p": a[:, 0], "q": a}, "struct<p:bigint,q:array<bigint>>", [[4]], "a"),
    "dicts": predicting(lambda x: [{"p": f"<{each}>"} for each in x], "struct<p:string>", None, "x"),
    "nan": predicting(lambda x: np.where(x > 0, x, np.nan), "double", None, "x"),
}


@pytest.mark.parametrize("name", CALLS)
def test_matches_spark(spark, session, name):
    from pyspark.ml import functions as real_ml
    from pyspark.ml import linalg
    from pyspark.sql import functions as real

    mine, other = sample(session, Vectors), sample(spark, linalg.Vectors)
    ours = mine.select(CALLS[name](mine, ml, functions))
    theirs = other.select(CALLS[name](other, real_ml, real))
    assert ours.schema.jsonValue() == theirs.schema.jsonValue()
    assert repr(ours.collect()) == repr(theirs.collect())


def test_sparks_columns_get_sparks_functions(spark):
    from pyspark.ml import linalg
    from pyspark.sql import functions as real

    df = sample(spark, linalg.Vectors)
    columns = [each for name in ("both", "several") for each in CALLS[name](df, ml, real)]
    assert df.select(columns).collect()[2] == (linalg.Vectors.dense(0, 0), 5.5)


def test_a_model_is_made_once_and_may_change_its_input(session):
    made = []

    def make():
        made.append(1)
        return lambda x: np.add(x, 1, out=x)

    udf = ml.predict_batch_udf(make, return_type="long", batch_size=999)
    df = session.range(100_000).cache().withColumn("y", udf("id"))
    assert (df.filter("y = id + 1").count(), made) == (100_000, [1])


def test_assembled_vectors_become_arrays_and_null_arrays_stay_null(session):
    df = VectorAssembler(inputCols=["n", "x"], outputCol="f").transform(sample(session, Vectors))
    assert column(df.select(ml.vector_to_array("f").alias("f")), "f") == [[0, 0], [1, 0.25], [2, 0.5]]
    arrays = session.createDataFrame([(None,), ([],), ([1],)], "a array<int>")
    assert [row[0] for row in arrays.select(ml.array_to_vector("a")).collect()] == [
        None,
        Vectors.dense([]),
        Vectors.dense(1),
    ]


def scoring(model, *columns, shapes=None):
    udf = ml.predict_batch_udf(lambda: model, return_type="double", batch_size=9, input_tensor_shapes=shapes)
    return udf(*columns)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ml.vector_to_array("v", "int"), "dtype is 'int'"),
        (lambda: ml.vector_to_array("a"), "'a' is array<bigint>, where a vector"),
        (lambda: ml.vector_to_array("gap"), "'gap' holds null"),
        (lambda: ml.vector_to_array("wide"), r"'wide' need 16\.0 GB"),
        (lambda: ml.array_to_vector("v"), "'v' is vector, where an array of numbers"),
        (lambda: ml.array_to_vector("a"), "'a' holds an array with null"),
        (lambda: scoring(lambda x: x, "v"), "Use vector_to_array"),
        (lambda: scoring(lambda x: x, "a"), "arrays of different lengths"),
        (lambda: scoring(lambda x: x, "n", "n"), "takes 1 inputs, and was given 2"),
        (lambda: scoring(lambda x: x, "n", shapes=[[2]]), r"do not fit the shape \[2\]"),
        (lambda: scoring(lambda x: x[:1], "n"), r"shape \(1,\) for 2 rows"),
    ],
)
def test_bad_input_is_named(session, monkeypatch, make, message):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "2GB")
    one, wide = Vectors.dense(1), Vectors.sparse(2**30, {})
    rows = [(1, [1, None], one, one, wide), (2, [1], one, None, wide)]
    with pytest.raises((AnalysisException, IllegalArgumentException), match=message):
        session.createDataFrame(rows, ["n", "a", "v", "gap", "wide"]).select(make()).collect()


@pytest.mark.parametrize("kind", ["embedded", "pandas", "polars", "arrow"])
def test_nested_vectors_survive_each_kind_of_frame(session, kind):
    import polars

    dense, sparse = Vectors.dense(1, 2), Vectors.sparse(2, {1: 3})
    matrices = Matrices.dense(1, 2, [1, 2]), Matrices.sparse(1, 2, [0, 0, 1], [0], [4])
    rows = [
        Row(words=[], many=[], pair=None, m=None),
        Row(words=["a", "é"], many=[dense, sparse], pair=Row(id=1, x=0.5, v=sparse), m=matrices[0]),
        Row(words=None, many=None, pair=Row(id=2, x=1.5, v=dense), m=matrices[1]),
    ]
    df = session.createDataFrame(rows)
    frame = {"embedded": df, "pandas": df.toPandas(), "arrow": df.toArrow()}.get(kind)
    frame = polars.from_arrow(df.toArrow()) if frame is None else frame
    result = SQLTransformer(statement="SELECT * FROM __THIS__ ORDER BY pair.id").transform(frame)
    assert open_frame(result).schema.names == df.columns
    for name in ("many", "pair", "m"):
        assert column(result, name) == [row[name] for row in rows]
    back = result if kind == "embedded" else session.createDataFrame(result)
    assert (back.dtypes, back.collect()) == (df.dtypes, rows)


def test_the_decorators_for_docstrings():
    @inherit_doc
    class Mine(pa.Table):
        size = 3

        def take(self): ...

        @since(2.0)
        def drop(self):
            """Drops."""

    assert Mine.take.__doc__ == pa.Table.take.__doc__
    assert Mine.drop.__doc__ == "Drops.\n\n.. versionadded:: 2.0"
