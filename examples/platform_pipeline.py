"""From raw tables to a model, its scores and its lineage. It runs unchanged on a laptop and on YARN.

Usage: firesteel run platform_pipeline.py FLIGHTS.parquet MODEL_DIR ATLAS_URL
       firesteel submit --master yarn platform_pipeline.py FLIGHTS.parquet hdfs:///models/delays ATLAS_URL

It replaces four tables in hive_catalog.airline. The settings spark.sql.catalog.hive_catalog.* say where.
"""

import sys
from datetime import UTC, datetime

from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import RandomForestClassifier
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import SparkSession

from firesteel.integrations.atlas import publishLineage
from firesteel.ml.provenance import tagTrainingSnapshot, trainingSnapshot

source, model_dir, atlas_url = sys.argv[1:4]
spark = SparkSession.builder.appName("flight delays").getOrCreate()
DB = "hive_catalog.airline"

# The raw tables. The flights of 2013 are moved in time, so that the last ones left today.
spark.sql(f"CREATE NAMESPACE IF NOT EXISTS {DB}")
published = spark.read.parquet(source)
published.selectExpr(
    "date_sub(current_date(), datediff(DATE '2013-12-31', date)) AS day",
    *["weekday", "hour", "carrier", "origin", "dest", "arrival_delay"],
).writeTo(f"{DB}.flights").using("iceberg").createOrReplace()
routes = published.groupBy("origin", "dest").agg({"distance_km": "max"}).toDF("origin", "dest", "distance_km")
routes.writeTo(f"{DB}.routes").using("iceberg").createOrReplace()

# The feature table, as it stood a month ago.
FEATURES = f"""
    SELECT f.day, f.weekday, f.hour, f.carrier, f.origin, r.distance_km, t.departures,
           CAST(f.arrival_delay > 15 AS DOUBLE) AS label
    FROM {DB}.flights f
    JOIN {DB}.routes r ON f.origin = r.origin AND f.dest = r.dest
    JOIN (SELECT day, origin, count(*) AS departures FROM {DB}.flights GROUP BY day, origin) t
      ON f.day = t.day AND f.origin = t.origin
    WHERE f.arrival_delay IS NOT NULL AND f.day > date_sub(current_date(), 180)
"""
LAST_MONTH = "day > date_sub(current_date(), 30)"
spark.sql(f"CREATE OR REPLACE TABLE {DB}.features USING iceberg AS {FEATURES} AND NOT f.{LAST_MONTH}")
back_then = datetime.now(UTC).isoformat(timespec="milliseconds")
spark.sql(FEATURES).where(LAST_MONTH).writeTo(f"{DB}.features").append()

# Train on that past snapshot, and keep it from expiring.
past = spark.read.option("as-of-timestamp", back_then).format("iceberg").load(f"{DB}.features")
numbers = ["weekday", "hour", "distance_km", "departures"]
stages = [
    StringIndexer(inputCols=["carrier", "origin"], outputCols=["airline", "airport"], handleInvalid="keep"),
    VectorAssembler(inputCols=[*numbers, "airline", "airport"], outputCol="features"),
    RandomForestClassifier(numTrees=30, maxDepth=8, seed=42),
]
model = Pipeline(stages=stages).fit(past)
tagTrainingSnapshot(model)
model.write().overwrite().save(model_dir)

# Score the month that the model never saw.
scored = PipelineModel.load(model_dir).transform(spark.table(f"{DB}.features").where(LAST_MONTH))
scores = scored.select("day", "carrier", "origin", "label", "probability", "prediction")
scores.writeTo(f"{DB}.scores").using("iceberg").createOrReplace()
publishLineage(model_dir, atlas_url)

print(f"Trained on {trainingSnapshot(model_dir).count()} flights")
print(f"Scored {spark.table(f'{DB}.scores').count()} flights")
print(f"AUC {BinaryClassificationEvaluator().evaluate(scored):.3f}")
