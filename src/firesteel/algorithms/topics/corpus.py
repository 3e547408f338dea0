"""Documents to learn from, the terms that occur in them, and topics."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.random import draws, salted

TURNS = 1 << 32


class Documents(NamedTuple):
    counts: Sparse
    turns: Array  # Each document's random place on a circle, which the mini-batches go round.

    @staticmethod
    def of(counts: Sparse, keys: Array, seed: int) -> "Documents":
        return Documents(counts, draws(keys, seed, "mini-batches").astype(np.uint32))


class Assigned(NamedTuple):
    """Some training documents, and how many of each one's words each topic has."""

    documents: Sparse
    words: Array


@dataclass(frozen=True)
class Topics:
    counts: Array  # (terms, topics): the Dirichlet parameters of each topic or, from EM, its expected words
    document_prior: Array
    term_prior: float

    def top_terms(self, most: int) -> tuple[Array, Array]:
        """Each topic's heaviest terms, and their shares of it."""
        terms = np.stack([_largest(topic, most) for topic in self.counts.T])
        totals = np.maximum(self.counts.sum(axis=0), np.finfo(float).tiny)
        return terms, np.take_along_axis(self.counts.T, terms, axis=1) / totals[:, None]


@dataclass(frozen=True)
class Census:
    documents: int
    entries: int
    uses: Array  # of each term

    @staticmethod
    def of(counts: Sparse) -> "Census":
        _add_uses(counts.indices, counts.values, uses := np.zeros(counts.width))
        return Census(counts.rows, len(counts.values), uses)

    def merge(self, other: "Census") -> "Census":
        return Census(self.documents + other.documents, self.entries + other.entries, self.uses + other.uses)

    def rows(self) -> Array:
        """Each term's row in a table of topics. Hashing leaves most terms unused, and they share row 0."""
        return (np.cumsum(used := self.uses > 0) * used).astype(np.int32)

    def noise(self, topics: int, seed: int, spread: float) -> Array:
        """Such a table of numbers near 1, which set the topics apart."""
        random = np.random.default_rng(salted(seed, "first topics"))
        found = random.uniform(1 - spread, 1 + spread, (np.count_nonzero(self.uses) + 1, topics))
        found[0] = 1.0
        return found


def _largest(values: Array, most: int) -> Array:
    """Their places, with ties in order."""
    places = np.flatnonzero(values >= np.partition(values, cut := max(len(values) - most, 0))[cut])
    return places[np.argsort(-values[places], kind="stable")[:most]]


@kernel(_nrt=False)
def _add_uses(terms: Array, counts: Array, uses: Array) -> None:
    for entry in range(len(terms)):
        uses[np.uint32(terms[entry])] += counts[entry]
