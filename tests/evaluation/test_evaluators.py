"""The evaluators, against real PySpark, and on the inputs where it goes wrong."""

import math

import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics

from firesteel.core.errors import IllegalArgumentException
from firesteel.ml.evaluation import BinaryClassificationEvaluator as Binary
from firesteel.ml.evaluation import MulticlassClassificationEvaluator as Multiclass
from firesteel.ml.evaluation import RegressionEvaluator as Regression
from firesteel.ml.linalg import Vectors
from tests.evaluation.models import Votes, vector_column

NAN = math.nan


@pytest.fixture(scope="module")
def columns():
    random, rows = np.random.default_rng(0), 300
    probability = random.dirichlet([1, 1, 1], rows)
    probability[:3] = np.eye(3)
    label = np.array([random.choice(3, p=p) for p in probability * 0.8 + 0.2 / 3])
    score = (probability[:, 1] - 0.4).round(2)
    amount = random.normal(5, 2, rows)
    return {
        "label": label,
        "prediction": probability.argmax(axis=1).astype(float),
        "probability": probability,
        "rawPrediction": np.outer(score, [-1, 1]),
        "score": score,
        "flag": (label == 1).astype(float),
        "sign": np.where(label == 1, 1.0, -1.0),
        "amount": amount,
        "estimate": amount + random.normal(0.3, 1, rows),
        "weight": random.uniform(0.1, 4, rows),
    }


@pytest.fixture(scope="module")
def table(columns):
    return pa.table({name: vector_column(c) if c.ndim == 2 else c for name, c in columns.items()})


@pytest.fixture(scope="module")
def real_frame(spark, columns):
    from pyspark.ml.linalg import DenseVector

    cells = [[DenseVector(row) for row in c] if c.ndim == 2 else c.tolist() for c in columns.values()]
    return spark.createDataFrame(list(zip(*cells)), list(columns)).coalesce(1).cache()


WEIGHTED = {"weightCol": "weight"}
AMOUNTS = {"labelCol": "amount", "predictionCol": "estimate"}
CLASS_METRICS = """f1 accuracy weightedPrecision weightedRecall weightedTruePositiveRate weightedFMeasure
    weightedFalsePositiveRate truePositiveRateByLabel falsePositiveRateByLabel precisionByLabel
    recallByLabel fMeasureByLabel hammingLoss logLoss"""
SETTINGS = [
    (Binary, {"labelCol": "flag"}),
    (Binary, {"labelCol": "flag", "metricName": "areaUnderPR"}),
    (Binary, {"labelCol": "sign", "rawPredictionCol": "score", **WEIGHTED}),
    (
        Binary,
        {"labelCol": "flag", "rawPredictionCol": "probability", "metricName": "areaUnderPR", **WEIGHTED},
    ),
    (Multiclass, {}),
    (Multiclass, {"metricName": "logLoss"}),
    *(
        (Multiclass, {"metricName": name, "metricLabel": 2.0, "beta": 0.5, "eps": 0.05, **WEIGHTED})
        for name in CLASS_METRICS.split()
    ),
    *((Regression, {"metricName": name, **AMOUNTS, **WEIGHTED}) for name in ("rmse", "mse", "mae", "var")),
    (Regression, {"metricName": "r2", **AMOUNTS}),
    (Regression, {"metricName": "r2", "throughOrigin": True, **AMOUNTS, **WEIGHTED}),
]


def real_class(kind):
    import pyspark.ml.evaluation

    return getattr(pyspark.ml.evaluation, kind.__name__)


@pytest.mark.parametrize(("kind", "settings"), SETTINGS, ids=lambda v: getattr(v, "__name__", None) or str(v))
def test_metrics_equal_sparks(real_frame, table, kind, settings):
    mine, real = kind(**settings), real_class(kind)(**settings)
    assert mine.evaluate(table) == pytest.approx(real.evaluate(real_frame), rel=1e-9)
    assert mine.isLargerBetter() == real.isLargerBetter()


@pytest.mark.parametrize("kind", [Binary, Multiclass, Regression])
def test_members_defaults_and_saved_files_match_sparks(spark, tmp_path, kind):
    def values(stage):
        return {param.name: value for param, value in stage.extractParamMap().items()}

    mine, real = kind(labelCol="truth"), real_class(kind)(labelCol="truth")
    assert {name for name in dir(real) if not name.startswith("_")} <= set(dir(mine))
    mine.save(str(tmp_path / "mine"))
    real.save(str(tmp_path / "real"))
    loaded = real_class(kind).load(str(tmp_path / "mine")), kind.load(str(tmp_path / "real"))
    assert [values(each) for each in (mine, *loaded)] == [values(real)] * 3


def test_weighted_r2_is_right_where_sparks_moves_with_the_weights_scale(real_frame, table, columns):
    settings = {"metricName": "r2", **AMOUNTS, **WEIGHTED}
    right = metrics.r2_score(columns["amount"], columns["estimate"], sample_weight=columns["weight"])
    assert Regression(**settings).evaluate(table) == pytest.approx(right, rel=1e-12)
    small = real_frame.withColumn("weight", real_frame.weight / 300)
    assert abs(real_class(Regression)(**settings).evaluate(small) - right) > 0.1


def test_auc_is_exact_for_any_numbins_on_every_kind_of_frame(session, columns):
    import pandas
    import polars

    data = {"score": columns["estimate"], "label": columns["flag"] == 1}
    rows = list(zip(*(column.tolist() for column in data.values())))
    frames = [
        pa.table(data),
        pandas.DataFrame(data),
        polars.DataFrame(data),
        session.createDataFrame(rows, list(data)),
    ]
    evaluator = Binary(rawPredictionCol="SCORE", numBins=2)
    expected = metrics.roc_auc_score(data["label"], data["score"])
    assert [evaluator.evaluate(frame) for frame in frames] == pytest.approx([expected] * 4, abs=1e-12)


def test_sparse_scores_are_read():
    raw = vector_column([Vectors.sparse(2, {0: 9}), Vectors.sparse(2, {1: 1}), [5, -1], [0, 0.5]])
    assert Binary().evaluate(pa.table({"rawPrediction": raw, "label": [1, 1, 0, 0]})) == 0.75


@pytest.mark.parametrize("probability", ["kept", "renamed", "dropped", "off"])
def test_leaf_counts_are_ranked_by_probability(session, probability):
    """The big leaf has more positives and the small one is purer. Counts would give 0.3."""
    rows = [(Vectors.dense(6, 3), float(i < 3)) for i in range(9)] + [(Vectors.dense(0, 2), 1.0)] * 2
    model = Votes(probabilityCol={"renamed": "chance", "off": ""}.get(probability, "probability"))
    scored = model.transform(session.createDataFrame(rows, ["features", "label"]))
    scored = scored.drop("probability") if probability == "dropped" else scored
    assert Binary().evaluate(scored) == pytest.approx(0.7)


def test_log_scores_need_their_probability_column():
    scored = Votes().transform(pa.table({"features": vector_column([[-1, -3], [-3, -1]]), "label": [1, 0]}))
    assert Binary().evaluate(scored) == 1
    with pytest.raises(IllegalArgumentException, match="'rawPrediction' holds -3.0.*probability column"):
        Binary().evaluate(Votes(probabilityCol="").transform(scored.select(["features", "label"])))


@pytest.mark.parametrize(
    "evaluator",
    [
        Binary(metricName="areaUnderPR", rawPredictionCol="prediction"),
        Multiclass(),
        Regression(metricName="var"),
    ],
    ids=lambda evaluator: type(evaluator).__name__,
)
def test_a_row_of_weight_zero_is_absent(evaluator):
    table = pa.table(
        {"prediction": [9, NAN, 1, 0, 1, 0], "label": [0, 7, 1, 0, 0, 1], "w": [0, 0, 1, 1, 1, 1]}
    )
    assert evaluator.evaluate(table, {evaluator.weightCol: "w"}) == evaluator.evaluate(table.slice(2))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize(("kind", "settings"), [each for each in SETTINGS if "weightCol" in each[1]])
def test_the_scale_of_the_weights_changes_nothing(table, kind, settings, scale):
    many = pa.concat_tables([table] * (20_000 // len(table)))  # enough for several blocks
    scaled = many.drop_columns("weight").append_column("weight", [many["weight"].to_numpy() * scale])
    assert kind(**settings).evaluate(scaled) == pytest.approx(kind(**settings).evaluate(table), rel=1e-9)


@pytest.mark.parametrize("metric", ["rmse", "mse", "mae", "r2", "var"])
def test_a_nan_prediction_gives_a_nan_regression_metric(metric):
    assert math.isnan(
        Regression(metricName=metric).evaluate(pa.table({"prediction": [1, NAN], "label": [1, 2]}))
    )


def test_one_class_has_the_metrics_that_exist():
    table = pa.table({"rawPrediction": [0.2, 0.7], "prediction": [0.0, 1.0], "label": [1, 1]})
    assert Binary(metricName="areaUnderPR").evaluate(table) == 1
    assert Multiclass(metricName="accuracy").evaluate(table) == 0.5
    assert math.isnan(Multiclass(metricName="weightedFalsePositiveRate").evaluate(table))
    assert Regression(metricName="r2").evaluate(table) == -math.inf


LOG_LOSS = Multiclass(metricName="logLoss")


def test_probabilities_may_be_arrays():
    table = pa.table({"probability": [[0.2, 0.8], [0.5, 0.1, 0.4]], "label": [0, 2]})
    assert LOG_LOSS.evaluate(table) == pytest.approx(-math.log(0.2 * 0.4) / 2)


@pytest.mark.parametrize(
    ("evaluator", "changes", "message"),
    [
        (Binary(), {"rawPrediction": [0.1, None]}, "'rawPrediction' holds null.*Drop"),
        (Binary(), {"rawPrediction": [0.1, NAN]}, "'rawPrediction' holds NaN.*Drop"),
        (Binary(), {"rawPrediction": vector_column([[0, 1], [0, NAN]])}, "'rawPrediction' holds NaN"),
        (Binary(), {"rawPrediction": vector_column([[0, 1], None])}, "'rawPrediction' holds null"),
        (Binary(), {"rawPrediction": vector_column([[0], [1]])}, "size 1.*both classes"),
        (Binary(), {"rawPrediction": ["a", "b"]}, "'rawPrediction' is of type string"),
        (Binary(), {"label": [0, 2]}, "'label' holds 2.0.*MulticlassClassificationEvaluator"),
        (Binary(), {"label": [0, None]}, "'label' holds null. Drop"),
        (Binary(), {"label": [1, 1]}, "'label' holds only one class, so areaUnderROC"),
        (Binary(metricName="areaUnderPR"), {"label": [0, 0]}, "'label' holds no 1, so areaUnderPR"),
        (Binary(labelCol="lable"), {}, "no column 'lable'. Did you mean 'label'"),
        (Binary(weightCol="w"), {"w": [1, -2]}, "'w' holds -2.0"),
        (Binary(weightCol="w"), {"w": [0, 0]}, "no row has a weight above 0 in column 'w'"),
        (Multiclass(), {"prediction": [0, NAN]}, "'prediction' holds NaN"),
        (Multiclass(), {"label": ["no", "yes"]}, "'label' is of type string.*StringIndexer"),
        (Multiclass(metricName="recallByLabel", metricLabel=3), {}, r"metricLabel is 3.0.*\[0.0, 1.0\]"),
        (LOG_LOSS, {"label": [0, 2]}, "'label' holds 2.0, a class that the model never saw.*below 2"),
        (LOG_LOSS, {"label": [0, 0.5]}, "'label' holds 0.5. Labels must be class indices"),
        (LOG_LOSS, {"probability": vector_column([[-2, 2], [-1, 1]])}, "'probability' holds -2.0"),
        (LOG_LOSS, {"probability": [0.1, 0.9]}, "'probability' is of type double.*probabilityCol"),
        (Regression(), {"prediction": [1, None]}, "'prediction' holds null"),
        (Regression(), {"label": [1, NAN]}, "'label' holds NaN"),
        (Regression(weightCol="w"), {"w": [1, None]}, "'w' holds null"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_stage_the_column_and_the_value(evaluator, changes, message):
    sound = {
        "label": [0, 1],
        "prediction": [0, 1],
        "rawPrediction": [0, 1],
        "probability": vector_column(np.eye(2)),
    }
    with pytest.raises(IllegalArgumentException, match=f"^{type(evaluator).__name__}: .*{message}"):
        evaluator.evaluate(pa.table(sound | changes))


@pytest.mark.parametrize("kind", [Binary, Multiclass, Regression])
def test_no_rows_and_unknown_metrics_are_refused(kind):
    nothing = np.empty(0)
    with pytest.raises(IllegalArgumentException, match="no rows"):
        kind().evaluate(pa.table({"label": nothing, "prediction": nothing, "rawPrediction": nothing}))
    with pytest.raises(IllegalArgumentException, match="metricName is 'auc'. It must be one of"):
        kind(metricName="auc")
