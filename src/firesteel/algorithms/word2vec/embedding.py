"""Using word vectors: the mean of a sentence's, and the words nearest to a vector."""

import numpy as np

from firesteel.algorithms.word2vec.corpus import Sentences
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


def sentence_means(sentences: Sentences, vectors: Array) -> Array:
    """A word without a vector counts as zeros."""
    means = np.zeros((len(sentences.starts) - 1, vectors.shape[1]))
    _add_means(sentences.words, sentences.starts, vectors, means)
    return means


@kernel
def _add_means(words: Array, starts: Array, vectors: Array, means: Array) -> None:
    for row in range(len(means)):
        mean, own = means[row], words[starts[row] : starts[row + 1]]
        for word in own:
            if word < len(vectors):
                for slot in range(len(mean)):
                    mean[slot] += vectors[word, slot]
        mean *= 1 / max(len(own), 1)


def unit_rows(vectors: Array) -> Array:
    """As float32. A row of zeros stays."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    return (vectors / np.where(lengths > 0, lengths, 1)[:, None]).astype(np.float32)


def most_similar(units: Array, target: Array, count: int) -> tuple[Array, Array]:
    """The rows with the highest cosines, from the highest down, and those cosines."""
    cosines = units @ unit_rows(target[None])[0]
    rows = np.flatnonzero(cosines >= np.partition(cosines, last := max(len(cosines) - count, 0))[last])
    rows = rows[np.argsort(-cosines[rows], kind="stable")[:count]]
    return rows, cosines[rows].astype(np.float64)
