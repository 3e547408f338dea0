"""Seeded training data, as Arrow tables and as blocks."""

from contextlib import nullcontext

import cloudpickle
import numpy as np
import pyarrow as pa
from numpy.testing import assert_allclose

from firesteel.algorithms.examples import Examples
from firesteel.core.groups import Dense, OneHot, Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.spark_schema import with_spark_schema
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.engine.local import LocalDataset

# Slot 3 has few enough categories for every subset to be tried, slot 4 has too many, and slot 5 is a flag.
CATEGORIES = {3: 4, 4: 11, 5: 2}


def mixed(rows, seed=0):
    """Three numbers and three categories, with labels of each kind and weights."""
    random = np.random.default_rng(seed)
    numbers = [random.normal(size=rows), random.integers(-4, 9, rows), random.exponential(size=rows)]
    numbers[2][random.random(rows) < 0.4] = 0
    x = np.column_stack([*numbers, *(random.integers(0, size, rows) for size in CATEGORIES.values())])
    signal = x[:, 0] + np.sin(x[:, 1]) + x[:, 2] / 2 + 1.5 * (x[:, 3] % 2) - (x[:, 4] % 3) + x[:, 5]
    amount = signal + random.normal(size=rows)
    grade = np.digitize(amount, [0, 1.5]).astype(float)
    return x, {
        "amount": amount,
        "flag": 1.0 * (amount > 0.8),
        "grade": grade,
        "w": random.uniform(0.1, 3, rows),
    }


def metadata(width, categories):
    nominal = [{"idx": slot, "num_vals": size} for slot, size in categories.items()]
    return {"ml_attr": {"num_attrs": width, "attrs": {"nominal": nominal}}}


def table(x, categories=None, **columns):
    matrix = x if isinstance(x, Matrix) else Matrix.from_dense(np.array(x, float))
    columns = {n: v if isinstance(v, pa.Array) else pa.array(v, pa.float64()) for n, v in columns.items()}
    features = Field.parse(
        "features", VECTOR, True, metadata(matrix.width, categories) if categories else None
    )
    schema = Schema([features, *(Field(name, values.type) for name, values in columns.items())])
    return with_spark_schema(pa.table({"features": matrix_to_arrow(matrix), **columns}), schema)


def column(scored, name):
    values = scored[name].combine_chunks()
    return (
        matrix_from_arrow(values, name).to_dense() if pa.types.is_struct(values.type) else values.to_numpy()
    )


def body(model):
    """The trees as text, without the line that holds the uid."""
    return model.toDebugString.partition("\n")[2]


def awkward(rows, seed=0):
    """A matrix with every kind of group, its categories, and a signal that depends on all of them."""
    random = np.random.default_rng(seed)
    many, hot = random.integers(0, 700, rows), random.integers(0, 301, rows).astype(np.int32)
    rare = np.where(random.random((rows, 40)) < 0.015, random.integers(-3, 4, (rows, 40)), 0).astype(float)
    number = random.normal(size=rows)
    groups = Dense([number, many.astype(float)]), OneHot(hot, 300), Sparse.from_dense(rare)
    signal = number + (many % 2) / 2 + 4 * (hot % 5 == 0) + 2 * rare.sum(axis=1) + random.normal(size=rows)
    return Matrix(rows, groups), {1: 700, **dict.fromkeys(range(2, 302), 2)}, signal


def blocks(matrix, labels, weights=None, count=3, kind=LocalDataset):
    parts = [rows for rows in np.array_split(np.arange(matrix.rows), count) if len(rows)]
    made = [
        Examples(matrix.take(r), labels[r], None if weights is None else weights[r], r.astype(np.uint64))
        for r in parts
    ]
    return kind(lambda: made)


def cluster(task_bytes, calls, driver_bytes=0):
    """A dataset with small tasks, which pickles what it runs as Spark would, and logs its passes."""

    def shipped(function):
        return cloudpickle.loads(cloudpickle.dumps(function))

    class Cluster(LocalDataset):
        remote = True

        def map(self, function):
            return Cluster(self._read, (*self._steps, function))

        def persist(self):
            kept = [shipped(block) for block in LocalDataset(self._read, shipped(self._steps))]
            return nullcontext(Cluster(lambda: kept))

        def aggregate(self, summarise, merge):
            calls.append("aggregate")
            return super().aggregate(shipped(summarise), shipped(merge))

        def regroup(self, split, combine, groups=None):
            calls.append("regroup")
            return Cluster(
                (grouped := super().regroup(shipped(split), shipped(combine), groups))._read, grouped._steps
            )

        def tasks(self, function, items):
            calls.append("tasks")
            return super().tasks(shipped(function), items)

    Cluster.task_bytes, Cluster.driver_bytes = task_bytes, driver_bytes
    return Cluster


def assert_same(found, expected, rtol=0.0):
    def parts(forest):
        nodes, inner = forest.listing.nodes, ~forest.listing.leaves
        splits = forest.nodes.splits[nodes[inner]]
        sets = [sorted(forest.nodes.categories[s["first"] : s["first"] + s["size"]]) for s in splits]
        return forest.listing.rights.tolist(), splits[["feature", "threshold", "missing_left"]].tolist(), sets

    assert parts(found) == parts(expected)
    stats = (forest.nodes.stats[forest.listing.nodes] for forest in (found, expected))
    assert_allclose(*stats, rtol=rtol, atol=rtol)
