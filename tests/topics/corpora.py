"""Documents from known topics, and graphs with known communities."""

import numpy as np
import pyarrow as pa

from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow
from tests.compare import MLLIB, column


def planted(seed, rows=300, topics=3, terms=30, length=25):
    """Counts in which each topic owns a run of the terms, and each document's true shares."""
    random = np.random.default_rng(seed)
    chances = (np.arange(terms) * topics // terms == np.arange(topics)[:, None]) + 0.01
    shares = random.dirichlet(np.full(topics, 0.2), rows)
    mixed = shares @ (chances / chances.sum(axis=1, keepdims=True))
    return random.multinomial(length, mixed / mixed.sum(axis=1, keepdims=True)).astype(float), shares


def table(counts):
    return pa.table({"features": matrix_to_arrow(Matrix.from_dense(np.array(counts, float)))})


def on_spark(spark, counts, partitions=1):
    rows = [(MLLIB.Vectors.dense(row),) for row in counts]
    return spark.createDataFrame(
        spark.sparkContext.parallelize(rows, partitions), ["features"]
    ).localCheckpoint()


def shares_of(model, frame):
    return np.array([each.toArray() for each in column(model.transform(frame), "topicDistribution")])


def communities(seed, named=lambda ids: ids):
    """The edges of a complete graph in which three groups of vertices are close, and those groups."""
    owners, (sources, targets) = np.repeat([0, 1, 2], [8, 14, 22]), np.triu_indices(44, 1)
    weights = np.where(owners[sources] == owners[targets], 1.0, 0.004)
    weights *= np.random.default_rng(seed).uniform(0.5, 1.5, len(weights))
    edges = {"src": named(sources), "dst": named(targets), "weight": weights}
    return edges, groups(zip(named(np.arange(44)), owners))


def groups(pairs):
    """The ids that share each label, whatever the labels are."""
    ids, labels = np.array(list(pairs)).T
    return sorted(sorted(ids[labels == label].tolist()) for label in set(labels))
