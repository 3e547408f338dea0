"""Seeded rows for the searches, and a search by brute force to hold them to."""

import datetime as dt

import numpy as np

from tests.compare import OURS

NAMES = ["id", "features", "tag", "when"]
SETTINGS = {
    "BucketedRandomProjectionLSH": {"bucketLength": 0.8, "numHashTables": 3, "seed": 2**40 + 1},
    "MinHashLSH": {"numHashTables": 4, "seed": -5},
}
THRESHOLDS = {"BucketedRandomProjectionLSH": 2.5, "MinHashLSH": 0.75}


def stage(name, ml=OURS, **changes):
    return getattr(ml, name)(inputCol="features", outputCol="hashes", **SETTINGS[name] | changes)


def points(count, seed, width=15, filled=0.25):
    """No row is all zeros."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, width)) * (random.random((count, width)) < filled)
    values[np.arange(count), random.integers(width, size=count)] = random.normal(size=count)
    return values


def vector(values, sparse, ml=OURS):
    slots = np.flatnonzero(values)
    return ml.Vectors.sparse(len(values), slots, values[slots]) if sparse else ml.Vectors.dense(values)


def rows(values, ml=OURS):
    day = dt.datetime(2020, 1, 2, 3, 4)
    return [
        (n, vector(row, n % 3, ml), None if n % 5 == 1 else f"é{n}", day + dt.timedelta(n))
        for n, row in enumerate(values)
    ]


def distance(name, a, b):
    if name == "MinHashLSH":
        return 1 - ((a != 0) & (b != 0)).sum(axis=-1) / ((a != 0) | (b != 0)).sum(axis=-1)
    return np.linalg.norm(a - b, axis=-1)
