"""LDA on generated and real text."""

import re
import sysconfig
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from benchmarks.stages import Job, Race
from benchmarks.stages.shapes import either, generator
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow
from firesteel.ml.clustering import LDA

TERMS, BATCHES = either(5_000, 3_500), 20


def _table(counts: Any) -> pa.Table:
    counts.sum_duplicates()
    entries = counts.indptr.astype(np.int64), counts.indices.astype(np.int32), counts.data.astype(float)
    matrix = Matrix(counts.shape[0], (Sparse.of(entries, counts.shape[1]),), layout="sparse")
    return pa.table({"features": matrix_to_arrow(matrix)})


def _counts(table: pa.Table) -> Any:
    held = matrix_from_arrow(table["features"].combine_chunks(), "features").to_sparse()
    return sparse.csr_matrix(held.entries[::-1], (held.rows, held.width), copy=True)


def generated(rows: int, seed: int = 1, length: int = 12) -> Any:
    """Each of ten topics has its own order of Zipf's law. A document draws on two of them."""
    orders = generator().permuted(np.tile(np.arange(TERMS, dtype=np.int32), (10, 1)), axis=1)
    random, shape = generator(seed), (rows, length)
    first, second = random.integers(10, size=(2, rows, 1), dtype=np.int8)
    topics = np.where(random.random(shape, np.float32) < 0.75, first, second)
    terms = orders[topics, (TERMS ** random.random(shape, np.float32)).astype(np.int32) - 1]
    return sparse.csr_matrix(
        (np.ones(terms.size), terms.ravel(), np.arange(rows + 1) * length), (rows, TERMS)
    )


@cache
def docstrings() -> Any:
    """Those of Python's standard library that have five words or more, shuffled."""
    from sklearn.feature_extraction.text import CountVectorizer

    root = Path(sysconfig.get_path("stdlib"))
    files = sorted(
        each for each in [*root.glob("*.py"), *root.glob("*/*.py")] if "site-" not in each.parent.name
    )
    texts = [text for each in files for text in re.findall(r'(?s):\s+"""(.*?)"""', each.read_text("latin-1"))]
    counts = CountVectorizer(stop_words="english", token_pattern="[a-z]{3,}", min_df=3).fit_transform(texts)
    return counts[generator().permutation(np.flatnonzero(counts.sum(axis=1) >= 5))]


def perplexity(topics: Array, held_out: Any) -> str:
    """Of half of each unseen document's words, given the other half. It is the same sum for every library."""
    chances = topics / topics.sum(axis=0) + 1e-7
    words = held_out.tocoo()
    given = generator().binomial(words.data.astype(int), 0.5)
    owners = sparse.csr_matrix((given, (words.row, np.arange(words.nnz))), (words.shape[0], words.nnz))
    shares = np.ones((words.shape[0], topics.shape[1]))
    for _ in range(30):
        joint = shares[words.row] * chances[words.col]
        shares = owners @ (joint / joint.sum(axis=1, keepdims=True)) + 0.2
    found = (shares[words.row] * chances[words.col]).sum(axis=1) / shares.sum(axis=1)[words.row]
    return f"perplexity {np.exp(-np.average(np.log(found), weights=words.data - given)):.0f}"


def scikit_learn(ours: Any, held_out: Callable[[], Any], table: pa.Table) -> Job:
    """On one thread, since its processes slow batches of this size."""
    from sklearn.decomposition import LatentDirichletAllocation

    counts, batch = _counts(table), -(-len(table) // BATCHES)
    pace = {"learning_offset": ours.getLearningOffset(), "learning_decay": ours.getLearningDecay()}

    def job() -> Any:
        model = LatentDirichletAllocation(ours.getK(), batch_size=batch, total_samples=len(table), **pace)
        model.set_params(random_state=0).partial_fit(counts)  # `fit` would also score the corpus.
        return lambda: perplexity(model.components_.T, held_out())

    return job


def gensim(ours: Any, held_out: Callable[[], Any], table: pa.Table) -> Job:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    counts, batch = _counts(table), -(-len(table) // BATCHES)
    corpus, names = list(Sparse2Corpus(counts.T)), dict.fromkeys(range(counts.shape[1]), "")
    pace = {"offset": ours.getLearningOffset(), "decay": ours.getLearningDecay()}

    def job() -> Any:
        model = LdaModel(corpus, ours.getK(), names, chunksize=batch, eval_every=None, random_state=0, **pace)
        return lambda: perplexity(model.get_topics().T, held_out())

    return job


def _race(name: str, texts: tuple[Any, Any], rows: int, spark_rows: int = 0, **settings: Any) -> Race:
    """The peers read the corpus once, in 20 batches. They have no EM, which races MLlib alone."""
    (corpus, held_out), ours = texts, LDA(**settings)
    peers = {"scikit-learn": scikit_learn, "gensim": gensim} if not spark_rows else {}

    def quality(model: Any, _: Any) -> str:
        return perplexity(model.topicsMatrix().toArray(), held_out())

    return Race(
        name,
        lambda rows: _table(corpus(rows)),
        rows,
        lambda ml: ml.LDA(seed=1, **settings),
        {title: partial(peer, ours, held_out) for title, peer in peers.items()},
        spark_rows=spark_rows,
        quality=quality,
        fit_only=True,
        spark_quality=quality,
    )


_SHORT = generated, partial(generated, 3000, seed=2)
_REAL = lambda rows: docstrings()[1000:][:rows], lambda: docstrings()[:1000]

RACES = [
    _race("LDA", _SHORT, 1_000_000, spark_rows=3_000_000),
    # One reading leaves more between seeds than between libraries, so ours takes three to be no worse.
    _race("LDA, short texts", _SHORT, 15_000, maxIter=60),
    _race("LDA, docstrings", _REAL, 5_000, k=30, learningOffset=2.0, learningDecay=0.6),
    _race("LDA by EM", _SHORT, 100_000, spark_rows=100_000, optimizer="em", docConcentration=[1.1]),
]
