"""Points with known groups, as tables."""

import numpy as np
import pyarrow as pa

from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow


def blobs(rows, width, groups, apart=8.0, seed=0):
    """The points, and the group of each."""
    random = np.random.default_rng(seed)
    truth = random.integers(groups, size=rows)
    return random.normal(size=(rows, width)) + random.normal(0, apart, (groups, width))[truth], truth


def table(cells, *, sparse=False, **columns):
    cells = np.asarray(cells, np.float64)
    matrix = (
        Matrix(len(cells), (Sparse.from_dense(cells),), layout="sparse")
        if sparse
        else Matrix.from_dense(cells)
    )
    return pa.table({"features": matrix_to_arrow(matrix), **columns})


def predictions(model, frame):
    return model.transform(frame)["prediction"].to_numpy()


def squared_distances(cells, centres):
    return np.stack([((cells - centre) ** 2).sum(axis=1) for centre in centres], axis=1)


def same_groups(labels, truth):
    return len(set(zip(labels, truth))) == len(set(labels)) == len(set(truth))


def unit(cells):
    return cells / np.linalg.norm(cells, axis=-1, keepdims=True)
