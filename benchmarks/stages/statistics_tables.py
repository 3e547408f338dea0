"""The tables of the races in `statistics`."""

import numpy as np
import pyarrow as pa

from benchmarks.stages.shapes import either, generator
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_to_arrow

WIDTH, CLASSES, KEPT, WORDS = either(40, 17), 5, 10, 1 << 16


def _vectors(values: Array) -> pa.Array:
    return matrix_to_arrow(Matrix.from_dense(values))


def measurements(rows: int) -> pa.Table:
    random = generator()
    labels = random.integers(CLASSES, size=rows).astype(float)
    values = random.normal(size=(rows, WIDTH)) + np.outer(labels, np.arange(WIDTH) / 400)
    return pa.table({"features": _vectors(values * np.linspace(2, 1, WIDTH)), "label": labels})


def categories(rows: int) -> pa.Table:
    random = generator()
    labels = random.integers(CLASSES, size=rows).astype(float)
    values = random.binomial(7, 0.3 + np.outer(labels, np.arange(WIDTH) / 4000))
    return pa.table({"features": _vectors(values), "label": labels})


def documents(rows: int) -> pa.Table:
    """Each row has 32 words of a large vocabulary, once each."""
    random = generator()
    slots = (np.arange(0, WORDS, WORDS // 32) + (random.random((rows, 32)) ** 4 * WORDS // 32)).astype(
        np.int32
    )
    words = Sparse(np.arange(rows + 1) * 32, slots.ravel(), np.ones(slots.size), WORDS)
    labels = (slots[:, 0] + random.integers(2, size=rows)) % CLASSES * 1.0
    return pa.table({"features": matrix_to_arrow(Matrix(rows, (words,), layout="sparse")), "label": labels})


def predictions(rows: int) -> pa.Table:
    random = generator()
    score, noise = random.normal(size=(2, rows))
    classes = {
        "kind": np.digitize(score + noise, [-1, 0, 1]) * 1.0,
        "guess": np.digitize(score, [-1, 0, 1]) * 1.0,
    }
    return pa.table({"score": score, "amount": score + noise, "label": (score + noise > 0) * 1.0, **classes})


def recommendations(rows: int) -> pa.Table:
    """Ten distinct ids against five, from 50."""
    random = generator()
    ids = (np.arange(0, 50, 50 // size) + random.integers(50 // size, size=(rows, size)) for size in (10, 5))
    lists = (
        pa.ListArray.from_arrays(np.arange(rows + 1) * each.shape[1], each.ravel() * 1.0) for each in ids
    )
    return pa.table(dict(zip(("prediction", "label"), lists)))
