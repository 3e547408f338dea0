"""What a scorer needs, gives and refuses, for whole pipelines."""

import datetime as dt
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firesteel
from firesteel.core.errors import FiresteelError, MissingColumn
from firesteel.ml import Pipeline, PipelineModel, Transformer, UnaryTransformer
from firesteel.ml import classification as c
from firesteel.ml import feature as f
from firesteel.ml.clustering import KMeans
from firesteel.ml.regression import GeneralizedLinearRegression
from firesteel.sql import functions as F
from firesteel.sql.types import DoubleType
from tests.serving.support import assert_same_result, transformed

_random = np.random.default_rng(0)
_X = _random.normal(size=300)
TABLE = pa.table(
    {
        "town": _random.choice(["Oslo", "Rome", "Lima", "Pune"], 300),
        "x": _X,
        "size": _random.integers(0, 5, 300),
        "small": _random.random(300).astype(np.float32),
        "same": np.ones(300),
        "text": [" ".join(_random.choice(["a", "B", "cc", "dé"], 3)) for _ in _X],
        "answer": np.where(_X + _random.normal(size=300) > 0, "yes", "no"),
    }
)
ROWS = TABLE.drop_columns("answer").to_pylist()
NUMBERS = ["x", "size", "small", "same"]


def fitted(*stages):
    label = f.StringIndexer(inputCol="answer", outputCol="label", handleInvalid="skip")
    return Pipeline(stages=[label, *stages]).fit(TABLE)


def joined(*names, output="features", policy="error"):
    return f.VectorAssembler(inputCols=list(names), outputCol=output, handleInvalid=policy)


def encoded(policy="keep"):
    return [
        f.StringIndexer(inputCols=["town", "size"], outputCols=["t", "s"], handleInvalid=policy),
        f.OneHotEncoder(inputCols=["t", "s"], outputCols=["towns", "sizes"]),
        joined("x", "towns", "same", "sizes", "small", output="raw", policy=policy),
    ]


def scaled(kind, **settings):
    return kind(inputCol="raw", outputCol="features", **settings)


# Each is traced from end to end.
RECIPES = {
    "logistic": lambda: [*encoded("skip"), scaled(f.StandardScaler, withMean=True), c.LogisticRegression()],
    "forest": lambda: [
        *encoded("error"),
        scaled(f.MinMaxScaler),
        c.RandomForestClassifier(numTrees=5, thresholds=[0.7, 0.3]),
        f.IndexToString(inputCol="prediction", outputCol="said", labels=["no", "yes"]),
    ],
    "boosting": lambda: [
        f.FrequencyEncoder(inputCol="town", outputCol="t"),
        f.StringIndexer(inputCol="size", outputCol="s", handleInvalid="keep"),
        joined("t", "s", "x", "small", policy="keep"),
        c.GBTClassifier(maxIter=4),
    ],
    "imputer": lambda: [
        f.Imputer(inputCols=NUMBERS, outputCols=NUMBERS, addIndicators=True),
        *encoded(),
        f.VectorSlicer(inputCol="raw", outputCol="features", indices=[3, 0, 1, 8]),
        GeneralizedLinearRegression(family="binomial", link="probit", regParam=0.1),
    ],
    "buckets": lambda: [
        f.Bucketizer(inputCol="x", outputCol="b", splits=[-9, 0, 1, 9], handleInvalid="keep"),
        f.RareCategoryGrouper(inputCol="town", outputCol="common", topK=2),
        f.StringIndexer(inputCols=["common", "b"], outputCols=["t", "i"], handleInvalid="keep"),
        f.StringIndexer(inputCol="t", outputCol="again"),
        joined("again", "i", "small"),
        KMeans(k=3),
    ],
    "formula": lambda: [
        f.RFormula(formula="label ~ town + x + size", handleInvalid="skip"),
        c.MultilayerPerceptronClassifier(layers=[5, 3, 2], tol=0.01),
    ],
}
# In these, some stages run on a block of one row.
MIXED = {
    "text": lambda: [
        f.Tokenizer(inputCol="text", outputCol="words"),
        f.HashingTF(inputCol="words", outputCol="counts", numFeatures=4096),
        f.IDF(inputCol="counts", outputCol="weights", minDocFreq=1),
        joined("x", "weights"),
        c.LogisticRegression(regParam=0.1),
    ],
    "sql": lambda: [
        f.SQLTransformer(statement="SELECT *, x * size AS product FROM __THIS__ WHERE small > 0.2"),
        joined("product", "small", output="raw"),
        scaled(f.Normalizer),
        c.LinearSVC(regParam=0.1),
    ],
}


@pytest.fixture(scope="module")
def models():
    return {name: fitted(*stages()) for name, stages in (RECIPES | MIXED).items()}


@pytest.fixture(scope="module")
def scorers(models):
    made = {name: firesteel.load(model) for name, model in models.items()}
    for scorer in made.values():
        for row in ROWS[:5]:
            scorer.score(row)
    return made


@pytest.mark.parametrize("name", RECIPES | MIXED)
def test_everyday_pipelines_are_traced_and_need_no_label(models, scorers, name):
    scorer = scorers[name]
    assert "answer" not in scorer.inputSchema.names
    (program,) = set(scorer._programs.by_classes.values())
    assert len(program.untraced) == 0 if name in RECIPES else 0 < len(program.untraced) < 5
    for row, expected in zip(ROWS, transformed(models[name], TABLE, scorer), strict=True):
        if not expected.get("skipped"):
            assert_same_result(program.score([row[field] for field in scorer.inputSchema.names]), expected)


ANY_ROW = st.fixed_dictionaries(
    {
        "town": st.sampled_from(["Oslo", "Pune", "Rome", "oslo", "", None]),
        "x": st.floats(-12, 12) | st.sampled_from([None, np.nan, np.inf]),
        "size": st.integers(-1, 5) | st.none(),
        "small": st.floats(0, 1),
        "same": st.sampled_from([1.0, 2.0]),
        "text": st.sampled_from(["", "a a", "new B", None]),
    }
)


@pytest.mark.parametrize("name", RECIPES | MIXED)
@given(row=ANY_ROW)
def test_any_row_gets_the_decision_of_transform(models, scorers, name, row):
    table = pa.Table.from_pylist([row], TABLE.drop_columns("answer").schema)
    try:
        (expected,) = transformed(models[name], table, scorers[name])
    except FiresteelError as error:
        with pytest.raises(type(error)) as caught:
            scorers[name].score(row)
        assert str(caught.value) == str(error)
    else:
        assert_same_result(scorers[name].score(row), expected)


def test_only_what_the_outputs_need_is_asked_for(models):
    scorer = firesteel.load(models["boosting"], "t")
    assert scorer.inputSchema == pa.schema([("town", pa.string())])
    assert scorer.score({"TOWN": "Oslo"}) == {"t": TABLE["town"].to_pylist().count("Oslo") / 300}
    assert firesteel.load(models["boosting"], ["label"]).inputSchema.names == ["answer"]
    assert firesteel.load(models["forest"]).outputSchema.names[-2:] == ["prediction", "said"]
    with pytest.raises(FiresteelError, match="no output 'predicton'. Did you mean 'prediction'"):
        firesteel.load(models["forest"], ["predicton"])


def test_numbers_are_read_as_in_training(scorers):
    scorer, row = scorers["boosting"], ROWS[0] | {"size": 3, "x": 1.0}
    expected = scorer.score(row)
    assert expected != scorer.score(row | {"size": 99})
    for same in ({"size": 3.0}, {"size": np.int8(3)}, {"size": "3"}, {"x": 1}, {"x": Decimal(1)}):
        for _ in range(2):
            assert_same_result(scorer.score(row | same), expected)
    unseen = scorer.score(row | {"size": 3.5})
    assert_same_result(unseen, scorer.score(row | {"size": 99}))
    for found, wanted in zip(scorer.score([row | {"size": 3.5}, row]), [unseen, expected]):
        assert_same_result(found, wanted)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": "12,5"}, r"VectorAssembler: in row 1, column 'x' is of type string \(such as '12,5'\)"),
        ({"town": ["Oslo"]}, "StringIndexerModel: in row 1, column 'town' is of type list"),
        ({"town": "Bonn"}, "StringIndexerModel: in row 1, column 'town' holds 'Bonn'"),
        ({"town": "\ud800"}, "in row 1, column 'town'"),
        ({"x": 10**400}, "in row 1, column 'x'"),
        ({"x": object()}, "in row 1, column 'x'"),
    ],
)
def test_an_error_names_the_field_and_the_row(scorers, change, message):
    with pytest.raises(FiresteelError, match=message) as caught:
        scorers["forest"].score([ROWS[0], ROWS[1] | change, ROWS[2]])
    assert caught.value.row == 1


def test_a_missing_field_is_not_taken_for_null(scorers):
    row = {"twon" if name == "town" else name: value for name, value in ROWS[0].items()}
    with pytest.raises(MissingColumn, match="in row 1, there is no field 'town'. Did you mean 'twon'"):
        scorers["imputer"].score([ROWS[0], row])


@pytest.mark.parametrize("convert", [pa.table, polars.from_pandas, pd.DataFrame])
def test_skipped_rows_keep_their_places_in_a_table(scorers, convert):
    frame = pd.DataFrame(ROWS * 100).set_axis(range(5, 30_005))
    frame.loc[gaps := [5, 9, *range(7_000, 16_000), 30_004], "town"] = "Bonn"
    result = scorers["logistic"].score(data := convert(frame))
    assert type(result) is type(data)
    assert not isinstance(result, pd.DataFrame) or result.index.equals(frame.index)
    usual = np.tile([each["prediction"] for each in scorers["logistic"].score(ROWS)], 100)
    np.testing.assert_array_equal(result["skipped"].to_numpy(), frame.index.isin(gaps))
    np.testing.assert_array_equal(
        result["prediction"].to_numpy(), np.where(frame.index.isin(gaps), np.nan, usual)
    )
    assert len(scorers["logistic"].score(data[:0])) == 0
    with pytest.raises(FiresteelError, match="in row 29999, column 'town' holds 'Bonn'"):
        scorers["forest"].score(convert(frame.assign(town=["Oslo"] * 29_999 + ["Bonn"])))


@pytest.mark.parametrize("name", ["forest", "text"])
def test_threads_share_a_scorer(models, name):
    scorer = pickle.loads(pickle.dumps(firesteel.load(models[name])))
    expected = transformed(models[name], TABLE, scorer)
    with ThreadPoolExecutor(4) as pool:
        for results in pool.map(lambda _: [scorer.score(row) for row in ROWS], range(4)):
            for found, wanted in zip(results, expected):
                assert_same_result(found, wanted)


class Doubling(Transformer):
    def _transform(self, dataset):
        return dataset.where(dataset.size > 0).withColumn("twice", F.udf(lambda x: 2 * x, "double")("x"))


class Length(UnaryTransformer):
    def createTransformFunc(self):
        return lambda text: float(len(text))

    def outputDataType(self):
        return DoubleType()

    def validateInputType(self, inputType):
        pass


class Centring(Transformer):
    def _transform(self, dataset):
        return dataset.withColumn("centred", dataset.x - dataset.agg(F.avg("x")).first()[0])


def test_users_own_stages(session):
    length = Length().setInputCol("text").setOutputCol("length")
    stages = [Doubling(), length, joined("twice", "length")]
    scorer = firesteel.load(Pipeline(stages=stages).fit(session.createDataFrame(TABLE)), "features")
    assert scorer.inputSchema.names == ["x", "size", "text"]
    for x in (1.5, 2.5, 3.5):
        assert scorer.score({"x": x, "size": 1, "text": "abc"}) == {
            "features": [2 * x, 3.0],
            "skipped": False,
        }
    assert scorer.score({"x": 1.0, "size": 0, "text": ""}) == {"features": None, "skipped": True}
    with pytest.raises(FiresteelError, match="Centring: it does not map each row to a row"):
        firesteel.load(Centring(), schema="x double")


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT town, avg(x) AS y FROM __THIS__ GROUP BY town",
        "SELECT *, x - avg(x) OVER () AS y FROM __THIS__",
        "SELECT *, x - (SELECT avg(x) FROM __THIS__) AS y FROM __THIS__",
        "SELECT *, rand(1) + x AS y FROM __THIS__",
        "SELECT *, explode(array(x, 1)) AS y FROM __THIS__",
        "SELECT DISTINCT x AS y FROM __THIS__",
        "SELECT x AS y FROM __THIS__ LIMIT 5",
    ],
)
def test_sql_that_depends_on_other_rows_is_refused(statement):
    with pytest.raises(FiresteelError, match="SQLTransformer: it does not map each row to a row"):
        firesteel.load(f.SQLTransformer(statement=statement))


def test_sql_on_fields_whose_types_are_not_recorded():
    statement = "SELECT concat(code, '-', upper(name)) AS tag, year(day) AS year, code AS kept FROM __THIS__"
    scorer = firesteel.load(PipelineModel([f.SQLTransformer(statement=statement)]), ["tag", "year"])
    rows = [
        {"code": 5, "name": "a", "day": "2020-02-03"},
        {"code": 5.0, "name": "b", "day": dt.date(2021, 1, 1)},
    ]
    expected = [{"tag": "5-A", "year": 2020}, {"tag": "5.0-B", "year": 2021}]
    assert scorer.score(rows) == expected == [scorer.score(row) for row in rows]


def test_sql_with_a_table_alias_and_a_struct():
    stage = f.SQLTransformer(statement="SELECT t.x + box.side AS y, t.box.side AS z FROM __THIS__ t")
    scorer = firesteel.load(stage, ["y", "z"], schema="box struct<side: int>")
    assert [scorer.score({"x": 1.5, "box": {"side": n}}) for n in range(3)][2] == {"y": 3.5, "z": 2}


def test_the_clock_is_read_for_each_call():
    scorer = firesteel.load(f.SQLTransformer(statement="SELECT x, current_timestamp() AS now FROM __THIS__"))
    moments = [time.sleep(0.002) or scorer.score({"x": 1})["now"] for _ in range(4)]
    assert moments == sorted(set(moments))


def test_a_wide_vector_is_given_by_its_entries():
    hashing = f.HashingTF(inputCol="words", outputCol="counts")
    expected = {"size": 262144, "indices": [hashing.indexOf("a")], "values": [2.0]}
    scorer = firesteel.load(hashing)
    assert [scorer.score({"words": ["a", "a"]}) for _ in range(3)] == [{"counts": expected}] * 3


@pytest.mark.parametrize(
    "vector",
    [[1, "a"], [1, None], [[1, 2]], *({"size": n, "indices": [5], "values": [1]} for n in (3, 2**40))],
)
def test_a_damaged_vector(vector):
    scorer = firesteel.load(f.Normalizer(inputCol="v", outputCol="unit"))
    assert scorer.score([{"v": [3, 4]}] * 3) == [{"unit": pytest.approx([0.6, 0.8])}] * 3
    assert scorer.score({"v": {"size": 2, "indices": [1], "values": [5]}}) == {"unit": [0.0, 1.0]}
    with pytest.raises(FiresteelError, match="column 'v' holds .* where a vector is needed"):
        scorer.score({"v": vector})


def test_what_is_no_model_or_no_row(scorers, session):
    with pytest.raises(FiresteelError, match="LogisticRegression cannot score rows. Fit it first"):
        firesteel.load(c.LogisticRegression())
    for rows, message in [
        (5, "got 5, which names no fields"),
        ([5], "got 5"),
        (session.range(1), "use the model's `transform`"),
    ]:
        with pytest.raises(FiresteelError, match=message):
            scorers["forest"].score(rows)
