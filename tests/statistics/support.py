"""The same numbers in each of the ways that a Matrix may hold them."""

from functools import reduce

import numpy as np
import pyarrow as pa

from firesteel.core.groups import Dense, OneHot, Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow

FORMS = ["rows", "columns", "sparse", "groups", "scaled"]


def sample(rows=600, seed=0):
    """Slots 0-2 are one-hot, 3 and 4 are categories, 5 is constant, 6 is mostly zero and 7 is far from it."""
    random = np.random.default_rng(seed)
    labels = np.sort(random.choice([-1.0, 0.0, 2.5, 7.0], rows))  # Sorted, so that blocks lack some.
    hot = np.eye(4)[np.where(random.random(rows) < 0.2, labels > 0, random.integers(4, size=rows))][:, :3]
    counts = random.poisson(1 + (labels > 1) / 4)
    halves = random.integers(-2, 3, rows) / 2
    rare = (random.random(rows) < 0.1) * random.choice([-3.0, 5000.0], rows)
    far = 1e6 + random.integers(3, size=rows)
    return np.column_stack([hot, counts, halves, np.full(rows, 0.1), rare, far]), labels


def matrix(values, form):
    if form in ("rows", "columns", "sparse"):
        groups = {
            "rows": lambda: Dense(np.ascontiguousarray(values).T),
            "columns": lambda: Dense([column.copy() for column in values.T]),
            "sparse": lambda: Sparse.from_dense(values),
        }
        return Matrix(len(values), (groups[form](),), layout="sparse" if form == "sparse" else "dense")
    codes = np.where(values[:, :3].any(axis=1), values[:, :3].argmax(axis=1), 3).astype(np.int32)
    parts = OneHot(codes, 3), Dense(list(values.T[3:5].copy())), Sparse.from_dense(values[:, 5:])
    whole = Matrix(len(values), parts, layout="smaller")
    if form == "scaled":
        return whole.rescaled(np.linspace(0, 2, 8), np.array([2, -1, 0, 1, 0.5, 1, 1, 4]))
    return whole


def pieces(values, form, *beside, count=4):
    """Blocks of a matrix, each with its share of the arrays beside it."""
    for rows in np.array_split(np.arange(len(values)), count):
        yield matrix(values[rows], form), *(each[rows] for each in beside)


def summary(kind, values, form, *beside):
    return reduce(kind.merge, (kind.of(*piece) for piece in pieces(values, form, *beside)))


def table(values, form="rows", **others):
    return pa.table({"features": matrix_to_arrow(matrix(np.asarray(values, float), form)), **others})
