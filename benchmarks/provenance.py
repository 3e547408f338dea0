"""The time that recording its provenance adds to a fit.

A difference of 1% between two runs is lost in noise, so the recording is timed inside the fit.
`python -m benchmarks provenance/spark` fits on Spark, from Iceberg if `--jar` names its runtime.
"""

import tempfile
import time
from contextlib import contextmanager
from statistics import median
from unittest.mock import patch

from firesteel.ml import Pipeline
from firesteel.ml.classification import LogisticRegression
from firesteel.ml.feature import Imputer, StandardScaler, VectorAssembler
from firesteel.ml.stage import learner
from firesteel.sql import SparkSession

NAMES = [f"x{n}" for n in range(8)]


def report(title, estimator, frame, repeats):
    recording, spent, whole = learner.recording, [], []

    @contextmanager
    def timed(*arguments):
        start = time.perf_counter()
        with recording(*arguments) as models:
            before = time.perf_counter()
            yield models
            after = time.perf_counter()
        spent.append(time.perf_counter() - after + before - start)
        whole.append(after - before)

    with patch.object(learner, "recording", timed):
        for _ in range(repeats + 1):
            estimator.fit(frame)
    added, fit = median(spent[1:]), median(whole[1:])
    print(f"{title:<36} fit {1000 * fit:8.1f} ms, recording {1000 * added:6.3f} ms, {added / fit:.2%}")


def races(spark, stored, sizes, repeats):
    imputer = Imputer(inputCol="x0", outputCol="filled")
    assembler = VectorAssembler(inputCols=["filled", *NAMES[1:]], outputCol="raw")
    scaler = StandardScaler(inputCol="raw", outputCol="features")
    pipeline = Pipeline(stages=[imputer, assembler, scaler, LogisticRegression()])
    columns = [f"rand({n}) AS {name}" for n, name in enumerate(NAMES)]
    for rows in sizes:
        frame = stored(spark.range(rows).selectExpr(*columns, "double(rand(9) > 0.5) AS label"), f"t{rows}")
        train = frame.where("x1 > 0.1").randomSplit([0.8, 0.2], 1)[0]
        report(f"Imputer, {rows:,} rows", imputer, train, repeats)
        report(f"Pipeline of 4, {rows:,} rows", pipeline, train, repeats)


def measure(folder, engine, jar):
    def in_parquet(frame, name):
        frame.write.parquet(f"{folder}/{name}")
        return frame.sparkSession.read.parquet(f"{folder}/{name}")

    def in_iceberg(frame, name):
        frame.writeTo(f"lake.db.{name}").create()
        return frame.sparkSession.table(f"lake.db.{name}")

    if engine == "embedded":
        return races(SparkSession.builder.getOrCreate(), in_parquet, [1_000, 500_000], 11)
    from pyspark import sql

    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    if jar:
        lake = {"": "org.apache.iceberg.spark.SparkCatalog", ".type": "hadoop", ".warehouse": folder}
        settings |= {"spark.jars": jar} | {f"spark.sql.catalog.lake{key}": v for key, v in lake.items()}
    spark = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    return races(spark, in_iceberg if jar else in_parquet, [300_000], 5)


def main(pattern, jar):
    with tempfile.TemporaryDirectory() as folder:
        measure(folder, pattern or "embedded", jar)
