"""One job of `python -m benchmarks scale`. Usage: firesteel run scale_job.py JOB FLIGHTS.parquet MODEL_DIR

The workflow is that of examples/flight_delays.py, with `agent` as a fourth one-hot column. Its categories
exceed any sensible maxBins, so trees get them through a target encoder, and k-means as frequencies.
"""

import sys

import psutil
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import GBTClassifier, LogisticRegression, RandomForestClassifier
from pyspark.ml.clustering import KMeans
from pyspark.ml.evaluation import BinaryClassificationEvaluator, ClusteringEvaluator
from pyspark.ml.feature import OneHotEncoder, StandardScaler, StringIndexer, VectorAssembler
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import SparkSession
from pyspark.sql.functions import col

from firesteel.ml.feature import FrequencyEncoder, TargetEncoder

NUMBERS, TEXTS = ["distance_km", "hour", "weekday"], ["carrier", "origin", "dest"]


def indexer(names):
    return StringIndexer(inputCols=names, outputCols=[f"{name}_id" for name in names], handleInvalid="keep")


def scaled(names):
    assembler = VectorAssembler(inputCols=names, outputCol="raw", handleInvalid="skip")
    return [assembler, StandardScaler(inputCol="raw", outputCol="features")]


def workflow(train):
    index, logistic = indexer([*TEXTS, "agent"]), LogisticRegression(maxIter=50)
    hot = [f"{name}_hot" for name in index.getInputCols()]
    encoder = OneHotEncoder(inputCols=index.getOutputCols(), outputCols=hot)
    penalties = ParamGridBuilder().addGrid(logistic.regParam, [0.0, 0.01, 0.1])
    search = CrossValidator(
        estimator=Pipeline(stages=[index, encoder, *scaled(NUMBERS + hot), logistic]),
        estimatorParamMaps=penalties.addGrid(logistic.elasticNetParam, [0.0, 0.5]).build(),
        evaluator=BinaryClassificationEvaluator(),
        numFolds=5,
        parallelism=4,
    )
    return search.fit(train).bestModel


def trees(train, learner):
    index, encoder = (
        indexer(TEXTS),
        TargetEncoder(inputCol="agent", outputCol="lateness", handleInvalid="keep"),
    )
    assembler = VectorAssembler(
        inputCols=[*NUMBERS, "lateness", *index.getOutputCols()], outputCol="features"
    )
    return Pipeline(stages=[index, encoder, assembler, learner]).fit(train)


def kmeans(train):
    encoder = FrequencyEncoder(inputCol="agent", outputCol="share")
    return Pipeline(stages=[encoder, *scaled([*NUMBERS, "share"]), KMeans(k=20)]).fit(train)


JOBS = {
    "workflow": workflow,
    "forest": lambda train: trees(train, RandomForestClassifier(numTrees=20, maxDepth=8, maxBins=128)),
    "boosting": lambda train: trees(train, GBTClassifier(maxIter=20, maxDepth=5, maxBins=128)),
    "kmeans": kmeans,
}

job, source, folder = sys.argv[1:]
landed = SparkSession.builder.getOrCreate().read.parquet(source).where("arrival_delay IS NOT NULL")
flights = landed.withColumn("label", (col("arrival_delay") > 15).cast("double"))
train, test = flights.where("month <= 9"), flights.where("month > 9")
train = train.cache() if job == "workflow" else train
print(f"{train.count():,} flights to learn from, {test.count():,} to test on")

JOBS[job](train).write().overwrite().save(folder)
scored = PipelineModel.load(folder).transform(test)
scored.select("carrier", "agent", "prediction").show(3)
if job == "kmeans":
    quality = f"silhouette {ClusteringEvaluator().evaluate(scored):.4f}"
else:
    quality = f"AUC {BinaryClassificationEvaluator().evaluate(scored):.4f}"
process = psutil.Process()
written = process.io_counters().write_chars >> 20 if sys.platform == "linux" else "not counted"
print(written, "|", quality)
