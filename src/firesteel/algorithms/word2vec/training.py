"""The fit. In each round, every partition improves its own copy of the weights, and the copies are merged.

No two threads write to the same memory, so the model does not depend on their number or their timing.
With one partition, this is plain sequential descent.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.word2vec.corpus import Sentences
from firesteel.algorithms.word2vec.descent import descend, new_weights
from firesteel.algorithms.word2vec.merging import Changes, merged_shares
from firesteel.algorithms.word2vec.tree import Paths
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.progress import progress
from firesteel.core.random import salted

_RATE_HOLDS = 10_000  # The step size falls after each this many words, as in Spark.
_LEAST_RATE = 1e-4
_FIRST_SPREAD = 4  # Spark's is 1. From vectors so near to zero, learning is slow to start.
_ROUND_WORDS = 1 << 16  # for each partition. Shorter rounds cost more in merging than they gain.
_ALONE = 32  # how much longer a round is where there is nothing to merge
_REMOTE = 8  # and where the weights cross a network
_FEW_ROUNDS = 16  # Partitions need so many in an epoch to agree. On Spark there are no more: each is a job.


class Settings(NamedTuple):
    size: int
    window: int
    epochs: int
    step: float
    partitions: int
    seed: int


@dataclass(frozen=True)
class _Round:
    settings: Settings
    paths: Paths
    weights: Array
    offsets: dict[int, int]  # where each block starts in the text, by its key
    total: int
    epoch: int
    edges: Array  # between the partitions' stretches of the text

    def split(self, block: tuple[int, Sentences]) -> Iterator[tuple[int, Sentences]]:
        key, sentences = block
        edges = self.edges - self.offsets[key]
        for partition in np.flatnonzero((edges[:-1] < len(sentences.words)) & (edges[1:] > 0)):
            yield int(partition), sentences.between(edges[partition], edges[partition + 1])

    def train(self, partition: int, parts: list[Sentences]) -> Changes:
        settings, (words, starts) = self.settings, Sentences.joined(parts)
        before = self.epoch * self.total + int(self.edges[0])
        done = (before + (len(self.edges) - 1) * starts[:-1]) // _RATE_HOLDS * _RATE_HOLDS
        rates = settings.step * np.maximum(1 - done / (settings.epochs * self.total + 1), _LEAST_RATE)
        weights = new_weights(len(self.weights), settings.size)
        weights[:] = self.weights
        draw = salted(settings.seed, f"windows {before} {partition}")
        descend(weights, self.paths, words, starts, rates.astype(np.float32), settings.window, draw)
        return Changes.between(self.weights, weights)


def train(data: Dataset[tuple[int, Sentences]], counts: Array, settings: Settings) -> Array:
    """A float32 vector for each word. `data` is persisted, and each of its blocks has a key of its own."""
    sizes = data.aggregate(lambda block: [(block[0], len(block[1].words))], list.__iadd__)
    keys, lengths = zip(*sizes)
    offsets, total = dict(zip(keys, (np.cumsum(lengths) - lengths).tolist())), sum(lengths)
    paths, weights = Paths.of(counts), new_weights(2 * len(counts), settings.size)
    random = np.random.default_rng(salted(settings.seed, "word vectors"))
    vectors = weights[: len(counts), : settings.size]
    vectors[:] = (random.random(vectors.shape, np.float32) - 0.5) * (_FIRST_SPREAD / settings.size)
    rounds = _rounds(total, len(counts), settings.partitions, data.remote)
    # A word has window + 1 neighbours, on average.
    effort = paths.uses(counts) * (settings.step * (settings.window + 1) * rounds[0][1] / total)
    shares = merged_shares(effort, len(rounds[0]) - 1)
    with progress("Word2Vec", settings.epochs * len(rounds)) as advance:
        for epoch, edges in product(range(settings.epochs), rounds):
            one = _Round(settings, paths, weights, offsets, total, epoch, edges)
            changes = data.regroup(one.split, one.train).aggregate(lambda each: each, Changes.merge)
            changes.add_to(weights, shares)
            advance()
    return vectors.copy()


def _rounds(total: int, vocabulary: int, partitions: int, remote: bool) -> list[Array]:
    """For each round of an epoch, the edges between its partitions. A short text gets fewer partitions."""
    length = max(_ROUND_WORDS, 2 * vocabulary) * (_REMOTE if remote else 1)  # Every round copies the weights.
    partitions = max(min(partitions, total // (_FEW_ROUNDS * length)), 1)
    count = -(-total // (length * (_ALONE if partitions == 1 else partitions)))
    count = min(count, _FEW_ROUNDS) if remote else count
    edges = np.linspace(0, total, count * partitions + 1).astype(np.int64)
    return [edges[first : first + partitions + 1] for first in range(0, count * partitions, partitions)]
