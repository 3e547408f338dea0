"""The two families of LSH with their joins, and Word2Vec."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import either, generator
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.threads import thread_count
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow

TABLES, PRIME, SLOTS = 5, 2038074743, 1 << 18
WORDS, TOPICS, SENTENCE = 10_000, 200, either(20, 14)


def points(rows: int) -> pa.Table:
    values = generator().normal(size=(rows, either(32, 19)))
    return pa.table({"id": np.arange(rows), "features": matrix_to_arrow(Matrix.from_dense(values))})


def sets(rows: int) -> pa.Table:
    """Of 64 members each."""
    members = generator().integers(1, SLOTS // 64, (rows, 64)).cumsum(axis=1, dtype=np.int32)
    sparse = Sparse(np.arange(rows + 1) * 64, members.ravel(), np.ones(members.size), SLOTS)
    return pa.table(
        {"id": np.arange(rows), "features": matrix_to_arrow(Matrix(rows, (sparse,), layout="sparse"))}
    )


def corpus(rows: int) -> pa.Table:
    """Words follow Zipf's law. Word n belongs to topic n % TOPICS, as do half of a sentence's words."""
    random = generator()
    weights = 1 / np.arange(10, WORDS + 10)
    words = random.choice(WORDS, (rows, SENTENCE), p=weights / weights.sum())
    on_topic = random.integers(WORDS // TOPICS, size=words.shape) * TOPICS + random.integers(
        TOPICS, size=(rows, 1)
    )
    words = np.where(random.random(words.shape) < 0.5, on_topic, words)
    spelled = pa.array([f"w{number}" for number in range(WORDS)]).take(words.ravel())
    return pa.table(
        {"words": pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) * SENTENCE, spelled)}
    )


def _matrix(table: pa.Table) -> Matrix:
    return matrix_from_arrow(table["features"].combine_chunks(), "features")


def _as_hashes(buckets: Array) -> pa.Array:
    vectors = matrix_to_arrow(Matrix.from_dense(buckets.reshape(-1, 1)))
    return pa.FixedSizeListArray.from_arrays(vectors, TABLES)


def numpy_projections(table: pa.Table) -> Job:
    values = _matrix(table).to_dense()

    def job() -> pa.Array:
        lines = generator().normal(size=(values.shape[1], TABLES))
        return _as_hashes(np.floor(values @ (lines / np.linalg.norm(lines, axis=0) / 0.5)))

    return job


def numpy_min_hashes(table: pa.Table) -> Job:
    sparse = _matrix(table).to_sparse()

    def job() -> pa.Array:
        members, lines = (
            sparse.indices + np.int64(1),
            generator().integers(1, PRIME, (TABLES, 2)),
        )
        least = [np.minimum.reduceat((members * a + b) % PRIME, sparse.starts[:-1]) for a, b in lines]
        return _as_hashes(np.column_stack(least))

    return job


def _projections(ml: Any, bucket_length: float = 0.5) -> Any:
    return ml.BucketedRandomProjectionLSH(
        inputCol="features", outputCol="hashes", numHashTables=TABLES, bucketLength=bucket_length, seed=1
    )


def _join(ml: Any) -> Any:
    def work(frame: Any) -> Any:
        pairs = _projections(ml, 0.05).fit(frame).approxSimilarityJoin(frame, frame, 4.0)
        return (
            pairs.select("datasetA.id", "datasetB.id").count() if hasattr(pairs, "createTempView") else pairs
        )

    return work


def topic_share(words: Sequence[str], vectors: Array) -> str:
    """Among the 10 nearest neighbours of some words, the share that has the word's own topic."""
    numbers = np.array([int(word[1:]) for word in words])
    units, asked = vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.flatnonzero(numbers % 41 == 0)
    cosines = units[asked] @ units.T
    cosines[np.arange(len(asked)), asked] = -1
    nearest = numbers[np.argpartition(cosines, -10)[:, -10:]]
    return f"{np.mean(nearest % TOPICS == numbers[asked, None] % TOPICS):.1%} of neighbours on topic"


def _quality(model: Any, table: pa.Table) -> str:
    words, vectors = zip(*model.getVectors().collect())
    return topic_share(words, np.array([vector.toArray() for vector in vectors]))


def gensim_skip_gram(table: pa.Table) -> Job:
    """It only fits, while our time covers a transform too."""
    from gensim.models import Word2Vec

    sentences = table["words"].to_pylist()

    def job() -> Any:
        found = Word2Vec(sentences, sg=1, hs=1, negative=0, sample=0, epochs=1, workers=thread_count()).wv
        return lambda: topic_share(found.index_to_key, found.vectors)

    return job


RACES = [
    Race("BucketedRandomProjectionLSH", points, 1_000_000, _projections, {"NumPy": numpy_projections}),
    Race(
        "MinHashLSH",
        sets,
        200_000,
        lambda ml: ml.MinHashLSH(inputCol="features", outputCol="hashes", numHashTables=TABLES),
        {"NumPy": numpy_min_hashes},
    ),
    Race("approxSimilarityJoin", points, 20_000, _join),
    Race(
        "Word2Vec",
        corpus,
        60_000,
        lambda ml: ml.Word2Vec(inputCol="words", outputCol="meaning", seed=1),
        {"gensim": gensim_skip_gram},
        spark_rows=100_000,
        quality=_quality,
    ),
]
