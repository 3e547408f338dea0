"""A pipeline with additions, rewritten in Spark's own stages."""

import warnings

import numpy as np
import pyarrow as pa
import pytest

from firesteel.core.errors import InterchangeWarning, StorageError
from tests.compare import MLLIB, assert_same_frame, column
from tests.compare import OURS as ml
from tests.pipeline.stages import Times, table

ODD = ["it's", '"', "\\", "\\'", "\\n", "\\u0041", "\\%", "`", "${x}", "${env:HOME}", "$${x}", "__THIS__"]
ODD += ["'); DROP TABLE t; --", "/*", "a\nb", "\0", " ", "", "é", "متأخر", "🙂", "null", "NaN", "__unknown"]
NAME = "it's `a` \\ é"


def both_ways(model, data, spark, session, path):
    """Spark and Firesteel each load the stock stages, and give what the model gives."""
    with warnings.catch_warnings(action="error", category=InterchangeWarning):
        model.toStockStages().save(path)
    ours = session.createDataFrame(data)
    theirs = spark.createDataFrame(list(zip(*data.to_pydict().values())), spark_schema(ours)).coalesce(1)
    expected = model.transform(ours)
    for library, frame in ((MLLIB, theirs), (ml, ours)):
        made = library.PipelineModel.load(str(path)).transform(frame)
        names = ["`" + name.replace("`", "``") + "`" for name in expected.columns]
        assert_same_frame(made.select(names), expected, layout=False)


def spark_schema(frame):
    from pyspark.sql.types import StructType

    return StructType.fromJson(frame.schema.jsonValue())


def test_any_text_stays_text(spark, session, tmp_path):
    values = [text for count, text in enumerate([*ODD, None], 1) for _ in range(count)]
    training = pa.table({NAME: values, "label": np.arange(len(values)) % 3 == 0})
    stages = [
        ml.RareCategoryGrouper(inputCol=NAME, outputCol="ke`pt'", otherLabel="".join(ODD)),
        ml.FrequencyEncoder(inputCol=NAME, outputCol="sha`re"),
        ml.TargetEncoder(inputCol=NAME, outputCol="mean", handleInvalid="keep", smoothing=1.0),
    ]
    scoring = pa.table({NAME: [*ODD, None, "new", "$", "A", "\n"]})
    both_ways(ml.Pipeline(stages=stages).fit(training), scoring, spark, session, tmp_path)


def test_numbers_nulls_and_replaced_columns(spark, session, tmp_path):
    numbers = [0.0, -0.0, 1e7, 1e7, -3.0, 2.0**62, None, np.nan]
    training = pa.table({"n": numbers, "m": numbers, "id": [2**62 + 1] * 7 + [None], "label": [0, 1] * 4})
    stages = [
        ml.RareCategoryGrouper(inputCols=["n", "id"], outputCols=["kept", "ids"], minCount=2),
        ml.RareCategoryGrouper(inputCol="n", outputCol="none", minCount=9),
        ml.FrequencyEncoder(inputCols=["n", "id"], outputCols=["share", "count"]),
        ml.CyclicalEncoder(inputCol="n", outputCol="turn", period=7, handleInvalid="keep"),
        ml.Imputer(inputCol="n", outputCol="filled", missingValue=-3.0, addIndicators=True),
        ml.TargetEncoder(inputCol="m", outputCol="m", handleInvalid="keep"),
    ]
    others = [*numbers, 0.5, np.inf, 9.0]
    scoring = pa.table({"n": others, "m": others, "id": [2**62, 2**62 + 1] * 5 + [None]})
    both_ways(ml.Pipeline(stages=stages).fit(training), scoring, spark, session, tmp_path)


def test_a_search_over_thousands_of_categories_predicts_the_same(spark, session, tmp_path):
    data = table(12_000).append_column("user", [[f"user {row * row % 9973}" for row in range(12_000)]])
    target = ml.TargetEncoder(inputCols=["user", "shop"], outputCols=["a", "b"], handleInvalid="keep")
    stages = [
        ml.Pipeline(stages=[target, ml.Imputer(inputCol="gappy", outputCol="g", addIndicators=True)]),
        ml.RareCategoryGrouper(inputCol="user", outputCol="common", topK=3000),
        ml.FrequencyEncoder(inputCol="common", outputCol="share"),
        ml.CyclicalEncoder(inputCol="x", outputCol="turn", period=1.5),
        ml.VectorAssembler(inputCols=["a", "b", "g", "g_missing", "share", "turn"], outputCol="features"),
        ml.LogisticRegression(),
    ]
    search = ml.TrainValidationSplit(
        estimator=ml.Pipeline(stages=stages),
        estimatorParamMaps=[{target.smoothing: 1.0}, {target.smoothing: 20.0}],
        evaluator=ml.BinaryClassificationEvaluator(),
    )
    both_ways(search.fit(data[:11_000]), data[10_900:11_100].drop_columns("label"), spark, session, tmp_path)


def test_spark_refuses_an_unseen_category_by_name(spark, tmp_path):
    model = ml.TargetEncoder(inputCol="c", outputCol="out").fit(pa.table({"c": ["a", None], "label": [0, 1]}))
    model.toStockStages().save(tmp_path)
    loaded = MLLIB.PipelineModel.load(str(tmp_path))
    assert column(loaded.transform(spark.sql("SELECT explode(array('a', null)) AS c")), "out") == [0, 1]
    with pytest.raises(Exception, match="c=new"):
        loaded.transform(spark.sql("SELECT 'new' AS c")).collect()


@pytest.mark.parametrize("name", ["${x}", "a__THIS__"])
def test_a_name_that_spark_would_replace_is_refused(name):
    with pytest.raises(StorageError, match="CyclicalEncoder: .*cannot name the column.*Rename"):
        ml.CyclicalEncoder(inputCol=name, outputCol="out", period=1).toStockStages()


def test_a_stage_of_ones_own_is_refused_by_name():
    with pytest.raises(StorageError, match="Times: Spark has no class"):
        ml.PipelineModel([Times(inputCol="x", outputCol="y")]).toStockStages()


def test_an_ordinary_save_points_to_the_stock_one_and_loads_whole(tmp_path):
    stages = [ml.FrequencyEncoder(inputCol="shop", outputCol="a"), ml.TargetEncoder(inputCol="shop")]
    model = ml.Pipeline(stages=stages).fit(table())
    with pytest.warns(InterchangeWarning, match="toStockStages") as caught:
        model.save(tmp_path)
    said = " ".join(str(each.message) for each in caught)
    assert "FrequencyEncoderModel: Spark has no class" in said and "Spark 4 encodes only indices" in said
    assert ml.PipelineModel.load(tmp_path).transform(table()) == model.transform(table())
