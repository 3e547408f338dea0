"""The frames, models and files that a page's examples take for granted. A page not listed gets none."""

import gzip
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from firesteel.ml import Pipeline
from firesteel.ml.classification import LogisticRegression
from firesteel.ml.evaluation import BinaryClassificationEvaluator
from firesteel.ml.feature import OneHotEncoder, StringIndexer, TargetEncoder, VectorAssembler
from firesteel.ml.linalg import Vectors
from firesteel.ml.regression import GBTRegressor
from firesteel.ml.tuning import ParamGridBuilder
from firesteel.sql import SparkSession
from tests.manual.pages import ROOT

TRIPS = "city,km,fare\nOslo,4.0,12.5\nOslo,2.5,9.0\nAyr,9.5,20.0\n"


def session():
    return SparkSession.builder.getOrCreate()


@cache
def _some_flights():
    table = pq.read_table(ROOT / "data/flights.parquet").drop_null()
    return table.take(np.arange(0, len(table), 150))


def flights(*more):
    late = "double(arrival_delay > 15)"
    frame = session().createDataFrame(_some_flights())
    return frame.selectExpr("*", f"{late} AS label", f"{late} AS late", *more)


def halves(frame):
    training, test = frame.randomSplit([0.7, 0.3], seed=1)
    return {"training": training, "train": training, "test": test, "validation": test, "holdout": test}


def delays(numbers=("distance", "hour")):
    """A logistic pipeline on the flights, with its parts and its model."""
    frame = flights("distance_km AS distance")
    indexer = StringIndexer(inputCol="carrier", outputCol="carrier_id", handleInvalid="keep")
    encoder = OneHotEncoder(inputCol="carrier_id", outputCol="carrier_hot")
    assembler = VectorAssembler(
        inputCols=["carrier_hot", *numbers], outputCol="features", handleInvalid="skip"
    )
    logistic, auc, parts = LogisticRegression(regParam=0.01), BinaryClassificationEvaluator(), halves(frame)
    pipeline = Pipeline(stages=[indexer, encoder, assembler, logistic])
    grid = (
        ParamGridBuilder().addGrid(logistic.regParam, [0.001, 1, 10]).addGrid(logistic.elasticNetParam, [0.5])
    )
    model = pipeline.fit(parts["training"])
    return parts | {
        "flights": frame,
        "table": frame,
        "pipeline": pipeline,
        "model": model,
        "grid": grid.build(),
        "auc": auc,
        "evaluator": auc,
    }


def points(width=20, classes=2):
    """Vectors of positive numbers, with every kind of label that a learner's page names."""
    random = np.random.default_rng(0)
    cells = random.random((400, width))
    labels = np.floor((cells[:, 0] + random.random(400)) / 2 * classes)
    rows = [(Vectors.dense(row), float(label), 1 + float(row[1])) for row, label in zip(cells, labels)]
    frame = session().createDataFrame(rows, ["features", "label", "weight"])
    more = ["weight AS visits", "log(weight) AS log_exposure", "weight * 30 AS days", "label AS `left`"]
    frame = frame.selectExpr("*", *more)
    return halves(frame) | {
        "customers": frame,
        "policies": frame,
        "df": frame,
        "features": Vectors.dense(cells[0]),
    }


def people():
    frame = flights(
        "hour * 3 AS age", "distance_km AS pay", "origin AS town", "dest AS postcode", "tail AS id"
    ).select("age", "pay", "town", "postcode", "id", "label")
    return {
        "table": frame,
        "training": frame,
        "encoder": TargetEncoder(inputCol="town", outputCol="risk"),
        "assembler": VectorAssembler(inputCols=["risk", "age"], outputCol="features"),
    }


def files():
    Path("trips").mkdir()
    for name in ("trips.csv", "trips/january.csv"):
        Path(name).write_text(TRIPS)
    Path("events.jsonl.gz").write_bytes(gzip.compress(b'{"kind": "start"}\n'))
    Path("scores.txt").write_text("1,1\n0,1\n0,0\n")
    return {"spark": session()}


def decisions():
    return delays() | {
        "indexer": StringIndexer(inputCol="origin", outputCol="origin_id"),
        "assembler": VectorAssembler(inputCols=["origin_id", "hour"], outputCol="features"),
    }


def encoders():
    frame = flights("concat(origin, dest) AS route", "nullif(weekday, 1) * 2.5D AS wind")
    return halves(frame) | {"encoder": TargetEncoder(inputCol="origin", outputCol="risk")}


def isotonic():
    given = points()
    return {"scored": LogisticRegression().fit(given["training"]).transform(given["test"])}


def leaks():
    return {
        "data": flights("nullif(hour, 6) AS age"),
        "assembler": VectorAssembler(inputCols=["filled"], outputCol="features"),
        "evaluator": BinaryClassificationEvaluator(),
    }


def notebooks():
    points()["training"].writeTo("db.training").create()
    return {"spark": session()}


def numbers():
    return delays() | {"train": points()["train"].withColumnRenamed("features", "words")}


def patterns():
    visits = session().createDataFrame(
        [([["home"], ["cart", "help"]],), ([["home"], ["cart"]],)], ["sequence"]
    )
    return {"flights": flights(), "visits": visits}


def provenance():
    flights("distance_km AS distance", "'NO' AS country").writeTo("lake.ml.features").create()
    return {"spark": session(), "pipeline": delays()["pipeline"], "path": "model"}


def retraining():
    given = delays()
    return given | {
        "this_month": given["test"],
        "retrained": given["pipeline"].fit(given["training"].limit(900)),
    }


def scikit_learn():
    given = delays()
    table = given["flights"].toPandas()
    return {"pipeline": given["pipeline"], "X": table[["carrier", "distance", "hour"]], "y": table["label"]}


def serving():
    delays(["distance_km", "hour", "weekday"])["model"].save("models/delays")
    return {}


GIVEN = {
    **dict.fromkeys(["contributions", "evaluation", "inspection", "report", "saving"], delays),
    **dict.fromkeys(["linear-regression", "linear-svc", "logistic-regression", "naive-bayes"], points),
    **dict.fromkeys(["networks", "statistics", "survival", "svd"], points),
    **dict.fromkeys(["contexts", "csv-json", "dataframe", "files"], files),
    "clustering": lambda: points(width=2),
    "decisions": decisions,
    "encoders": encoders,
    "isotonic-regression": isotonic,
    "leaks": leaks,
    "notebooks": notebooks,
    "numbers": numbers,
    "one-vs-rest": lambda: points(classes=3),
    "patterns": patterns,
    "pipelines": people,
    "provenance": provenance,
    "recipes": lambda: {"table": people()["table"].withColumnRenamed("label", "churn")},
    "retraining": retraining,
    "scikit-learn": scikit_learn,
    "searches": lambda: delays() | {"boosting": GBTRegressor()},
    "serving": serving,
    "validation": lambda: delays() | {"frame": flights("date AS sold")},
}
