"""Tables for both libraries, from arrays."""

import numpy as np

from tests.compare import MLLIB, column
from tests.logistic.support import table


def with_columns(features, labels, weights=None, layout="dense", **more):
    made = table(features, labels, weights, layout)
    for name, values in more.items():
        made = made.append_column(name, [np.asarray(values, float)])
    return made


def on_spark(spark, features, parts=2, **columns):
    cells = zip(
        map(MLLIB.Vectors.dense, features), *(np.asarray(v, float).tolist() for v in columns.values())
    )
    return spark.createDataFrame(list(cells), ["features", *columns]).coalesce(parts).localCheckpoint()


def numbers(frame, name):
    """A column of numbers or vectors, of any kind of frame, as an array."""
    return np.array([each.toArray() if hasattr(each, "toArray") else each for each in column(frame, name)])
