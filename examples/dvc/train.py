"""A DVC stage in plain PySpark: a forest for late arrivals, and its score.

Usage: firesteel run train.py FLIGHTS.parquet TREES SEED
"""

import json
import sys
from pathlib import Path

from pyspark.ml import Pipeline
from pyspark.ml.classification import RandomForestClassifier
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import SparkSession
from pyspark.sql.functions import col

path, trees, seed = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
landed = SparkSession.builder.getOrCreate().read.parquet(path).where("arrival_delay IS NOT NULL")
flights = landed.withColumn("label", (col("arrival_delay") > 15).cast("double"))
train, test = flights.randomSplit([0.8, 0.2], seed)

stages = [
    StringIndexer(inputCol="carrier", outputCol="carrier_id", handleInvalid="keep"),
    VectorAssembler(inputCols=["carrier_id", "month", "hour"], outputCol="features", handleInvalid="skip"),
    RandomForestClassifier(numTrees=trees, maxBins=64, seed=seed),
]
model = Pipeline(stages=stages).fit(train)
model.write().overwrite().save("model")
auc = BinaryClassificationEvaluator().evaluate(model.transform(test))
Path("metrics.json").write_text(json.dumps({"auc": auc}))
