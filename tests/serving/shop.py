"""A small table and pipeline, for the tests of what is built on the scorer."""

import numpy as np
import pandas as pd

from firesteel.ml import Pipeline
from firesteel.ml.classification import LogisticRegression
from firesteel.ml.feature import OneHotEncoder, StringIndexer, VectorAssembler


def orders(rows=300, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": [f"{number:05}" for number in range(rows)],
            "city": random.choice(["Oslo", "Lima", "São Paulo"], rows),
            "zip": random.choice(["0150", "1500", "0467"], rows),
            "items": random.integers(1, 6, rows),
            "price": random.gamma(2, 20, rows).round(2),
        }
    )
    odds = (table.city == "Oslo") - (table.zip == "0150") * 0.8 + table.price / 40 - table["items"] / 3
    return table.assign(label=(odds + random.logistic(size=rows) > 0).astype(float))


def pipeline(unseen="error", missing="skip"):
    return Pipeline(
        stages=[
            StringIndexer(inputCols=["city", "zip"], outputCols=["c", "z"], handleInvalid=unseen),
            OneHotEncoder(inputCols=["c", "z"], outputCols=["cs", "zs"]),
            VectorAssembler(
                inputCols=["cs", "zs", "items", "price"], outputCol="features", handleInvalid=missing
            ),
            LogisticRegression(regParam=0.01),
        ]
    )


def chances(model, table):
    """By `transform`, which other tests compare with Spark."""
    return [vector[1] for vector in model.transform(table)["probability"]]
