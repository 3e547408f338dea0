"""RFormula and ColumnTransformer, on two text columns and three numbers."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import either, generator

TEXTS, NUMBERS = {"town": either(300, 850), "device": either(12, 7)}, ["age", "pay", "visits"]


def table(rows: int, gaps: float = 0.0) -> pa.Table:
    random = generator()
    texts = {
        name: pa.array([f"{name}-{n}" for n in range(size)]).take(
            (size * random.random(rows) ** 2).astype(int)
        )
        for name, size in TEXTS.items()
    }
    numbers = {
        name: pa.array(random.lognormal(size=rows), mask=random.random(rows) < gaps) for name in NUMBERS
    }
    return pa.table(texts | numbers | {"y": random.integers(2, size=rows)})


def column_transformer(ml: Any) -> Any:
    if ml.Pipeline.__module__.startswith("firesteel"):
        scaling = [ml.Imputer(), ml.StandardScaler(withMean=True)]
        return ml.ColumnTransformer([(scaling, NUMBERS), (ml.OneHotEncoder(), list(TEXTS))])
    filled, indices, hot = (
        [f"{n}_{end}" for n in names] for end, names in zip("fih", (NUMBERS, TEXTS, TEXTS))
    )
    by_hand = [
        ml.Imputer(inputCols=NUMBERS, outputCols=filled),
        ml.StringIndexer(inputCols=list(TEXTS), outputCols=indices),
        ml.OneHotEncoder(inputCols=indices, outputCols=hot),
        ml.VectorAssembler(inputCols=filled, outputCol="numbers"),
        ml.StandardScaler(inputCol="numbers", outputCol="scaled", withMean=True),
        ml.VectorAssembler(inputCols=["scaled", *hot], outputCol="features"),
    ]
    return ml.Pipeline(stages=by_hand)


def scikit_learn(data: pa.Table, scaled: bool) -> Job:
    from sklearn import compose, impute, pipeline, preprocessing

    scaling = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    groups = [
        ("numbers", scaling if scaled else "passthrough", NUMBERS),
        ("texts", preprocessing.OneHotEncoder(drop="first"), list(TEXTS)),
    ]
    frame = data.to_pandas()
    return lambda: compose.ColumnTransformer(groups, sparse_threshold=1).fit_transform(frame)


def by_hand(data: pa.Table, scaled: bool) -> Job:
    """The same matrix, from rows of one length. It hashes each text once, and keeps no model."""
    from scipy.sparse import csr_matrix

    def job() -> Any:
        shape, width = (len(data), len(NUMBERS) + len(TEXTS)), len(NUMBERS)
        values, indices = np.ones(shape), np.empty(shape, np.int32)
        for place, name in enumerate(NUMBERS):
            numbers = (data[name].fill_null(pc.mean(data[name])) if scaled else data[name]).to_numpy()
            values[:, place] = (numbers - numbers.mean()) / numbers.std(ddof=1) if scaled else numbers
            indices[:, place] = place
        for place, name in enumerate(TEXTS, len(NUMBERS)):
            codes = data[name].dictionary_encode().combine_chunks().indices.to_numpy()
            ranks = np.argsort(np.argsort(-np.bincount(codes))).astype(np.int32)
            indices[:, place] = (ranks + width).take(codes)
            width += len(ranks) - 1
            values[indices[:, place] == width, place] = 0
        starts = np.arange(0, values.size + 1, shape[1], dtype=np.int32)
        matrix = csr_matrix((values.ravel(), indices.ravel(), starts), (len(data), width))
        matrix.eliminate_zeros()
        return matrix

    return job


def peers(scaled: bool) -> dict[str, Any]:
    return {
        "scikit-learn": lambda data: scikit_learn(data, scaled),
        "NumPy": lambda data: by_hand(data, scaled),
    }


RACES = [
    Race("RFormula", table, 1_000_000, lambda ml: ml.RFormula(formula="y ~ ."), peers(False), 2_000_000),
    Race(
        "ColumnTransformer",
        lambda rows: table(rows, 0.1),
        1_000_000,
        column_transformer,
        peers(True),
        2_000_000,
    ),
]
