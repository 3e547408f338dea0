"""Our stages among MLlib's and a user's, under the alias on real Spark. Usage: mixed_stages.py FOLDER"""

import json
import sys
from pathlib import Path

import pyspark.ml
import pytest
from pyspark import keyword_only
from pyspark.ml import (
    Estimator,
    Model,
    Pipeline,
    PipelineModel,
    Transformer,
    clustering,
    feature,
    fpm,
    recommendation,
    stat,
)
from pyspark.ml.classification import LogisticRegression, OneVsRest, OneVsRestModel
from pyspark.ml.evaluation import BinaryClassificationEvaluator, Evaluator
from pyspark.ml.feature import *  # noqa: F403
from pyspark.ml.linalg import DenseMatrix, DenseVector, Vectors
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasInputCol, HasWeightCol
from pyspark.ml.tuning import ParamGridBuilder, TrainValidationSplit, TrainValidationSplitModel
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable, JavaMLReadable, JavaMLWritable
from pyspark.ml.wrapper import JavaTransformer
from pyspark.mllib.linalg.distributed import RowMatrix
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from firesteel.alias.stand_ins import only_mllib
from firesteel.core.errors import StorageError

out = Path(sys.argv[1])
spark = SparkSession.builder.getOrCreate()
rows = spark.range(0, 200, 1, 2).selectExpr("id / 200 AS x", "double(id >= 100) AS label").cache()


def library(thing):
    return (thing if isinstance(thing, type) else type(thing)).__module__.partition(".")[0]


def scores(model):
    return [row[0][1] for row in model.transform(rows).orderBy("x").select("probability").collect()]


class Shift(Transformer, HasInputCol, DefaultParamsReadable, DefaultParamsWritable):
    by = Param(Params._dummy(), "by", "What to add.", TypeConverters.toFloat)

    @keyword_only
    def __init__(self, *, inputCol=None):
        super().__init__()
        self._setDefault(by=0.0)._set(**self._input_kwargs)

    def _transform(self, dataset):
        return dataset.withColumn("shifted", F.col(self.getInputCol()) + self.getOrDefault(self.by))


class Tagged(feature.VectorAssembler):
    tag = Param(Params._dummy(), "tag", "Any text.", TypeConverters.toString)


# Names.
assert library(Pipeline) == library(feature.StringIndexer) == library(globals()["Imputer"]) == "firesteel"
assert library(stat.Correlation) == "firesteel" and library(stat.Summarizer) == "pyspark"
assert {*map(library, (clustering.KMeans, recommendation.ALS, fpm.FPGrowth, fpm.PrefixSpan))} == {"firesteel"}
assert library(RowMatrix) == "pyspark"
assert pyspark.ml.feature is feature and library(Evaluator) == library(DenseVector) == "pyspark"
assert isinstance(Pipeline(), Estimator) and isinstance(LogisticRegression(), HasWeightCol)
assert isinstance(BinaryClassificationEvaluator(), Evaluator) and not isinstance(Pipeline(), Transformer)
tagged = Tagged(inputCols=["x"])
assert tagged.copy({tagged.tag: "a"}).getOrDefault("tag") == "a"

# A search over the parameters of all three kinds of stage. Only a cut at 1.5 of x + 1 separates the labels.
with only_mllib():
    shift, cut = Shift(inputCol="x"), feature.Binarizer(inputCol="shifted", outputCol="high")
assembler, logistic = feature.VectorAssembler(inputCols=["high"], outputCol="features"), LogisticRegression()
grid = ParamGridBuilder().addGrid(shift.by, [0.7, 1.0]).addGrid(cut.threshold, [1.499, 1.9])
search = TrainValidationSplit(
    estimator=Pipeline(stages=[shift, cut, assembler, logistic]),
    estimatorParamMaps=grid.baseOn({logistic.regParam: 0.1}).build(),
    evaluator=BinaryClassificationEvaluator(),
).fit(rows)
assert [score == 1 for score in search.validationMetrics] == [False, False, True, False]
search.save(str(out / "search"))
loaded = TrainValidationSplitModel.load(str(out / "search"))
assert list(map(library, search.bestModel.stages)) == ["__main__", "pyspark", "firesteel", "firesteel"]
kinds = [Shift, feature.Binarizer, *map(type, search.bestModel.stages[2:])]  # Loading prefers our class.
assert list(map(type, loaded.bestModel.stages)) == kinds
grids = [
    [{str(k): v for k, v in point.items()} for point in s.getEstimatorParamMaps()] for s in (loaded, search)
]
assert grids[0] == grids[1]
assert scores(loaded) == scores(search)

# Spark's own vectors, which it can store.
model = loaded.bestModel.stages[-1]
assert isinstance(model, Model) and type(model.coefficientMatrix) is DenseMatrix
kept = [(model.coefficients, model.predictProbability(Vectors.dense(1.0)))]
assert tuple(spark.createDataFrame(kept).first()) == kept[0]

# Our stage around our classifier, and around MLlib's.
classes = feature.VectorAssembler(inputCols=["x"], outputCol="features").transform(rows).cache()
with only_mllib():
    theirs = pyspark.ml.classification.LogisticRegression(maxIter=2)
for name, inner in (("firesteel", logistic), ("pyspark", theirs)):
    fitted = Pipeline(stages=[OneVsRest(classifier=inner)]).fit(classes, {inner.regParam: 0.25})
    fitted.save(str(out / name))
    (again,) = PipelineModel.load(str(out / name)).stages
    assert library(fitted.stages[0]) == "firesteel" and library(fitted.stages[0].models[0]) == name
    assert isinstance(again, OneVsRestModel) and again.models[0].getRegParam() == 0.25
assert fitted.transform(classes).filter("prediction = label").count() > 190

(part,) = out.glob("firesteel/stages/*/classifier/metadata/part-00000")
part.write_text(json.dumps(json.loads(part.read_text()) | {"class": "colorsys.Stage"}))
sys.modules.pop("colorsys", None)
with pytest.raises(StorageError, match="colorsys.Stage"):
    PipelineModel.load(str(out / "firesteel"))
assert "colorsys" not in sys.modules


# A third party's wrapper of a JVM class, which it files under that class's name as PySpark requires.
class ColumnPruner(JavaTransformer, JavaMLReadable, JavaMLWritable):
    __module__ = "pyspark.ml.feature"

    def __init__(self):
        super().__init__()
        names = spark._jvm.PythonUtils.toSeq(["x"]).toSet()
        self._java_obj = self._new_java_obj("org.apache.spark.ml.feature.ColumnPruner", self.uid, names)


feature.ColumnPruner = ColumnPruner
Pipeline(stages=[ColumnPruner(), logistic]).fit(classes).save(str(out / "third"))
third = PipelineModel.load(str(out / "third"))
assert type(third.stages[0]) is ColumnPruner and "x" not in third.transform(classes).columns

print("executors run", spark.range(1).select(F.udf(lambda _: sys.prefix)("id")).first()[0])
print("arguments", sys.argv[2:])
sys.exit(7)
