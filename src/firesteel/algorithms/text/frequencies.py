"""How often words occur, and in how many documents."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.algorithms.text.documents import Documents
from firesteel.algorithms.text.hashing import text_slots
from firesteel.algorithms.text_order import alphabetical, by_count
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.hashing import Lookup, distinct
from firesteel.core.jit import kernel
from firesteel.core.matrix import Matrix
from firesteel.core.utf8 import Texts, U

_SHARDS_HERE, _SHARDS_ON_SPARK = 4, 64


@dataclass(frozen=True)
class WordCounts:
    """Distinct words among some documents. Null is no word."""

    words: pa.Array
    uses: Array
    holders: Array  # how many documents have each word
    documents: int

    @staticmethod
    def of(documents: Documents) -> "WordCounts":
        documents = documents if documents.valid is None else documents.keep(documents.valid)
        words, codes = distinct(documents.words.arrow())
        tallies = np.zeros((len(words), 3), np.int32)
        _tally(documents.starts, codes, tallies)
        return WordCounts(words, tallies[:, 0], tallies[:, 1], len(documents.starts) - 1)

    @staticmethod
    def added(parts: Sequence["WordCounts"]) -> "WordCounts":
        """For different documents."""
        every = _stacked(parts, sum(part.documents for part in parts))
        words, codes = distinct(every.words)
        uses, holders = (np.bincount(codes, each).astype(np.int64) for each in (every.uses, every.holders))
        return WordCounts(words, uses, holders, every.documents)

    def take(self, rows: Array) -> "WordCounts":
        return WordCounts(self.words.take(rows), self.uses[rows], self.holders[rows], self.documents)

    def shards(self, count: int) -> Iterator[tuple[int, "WordCounts"]]:
        """Even an empty shard is given, so that each learns the number of documents."""
        homes = text_slots(Texts.of(self.words), count)
        return ((shard, self.take(np.flatnonzero(homes == shard))) for shard in range(count))

    def commonest(self, limit: int) -> "WordCounts":
        """In no order."""
        if len(self.uses) <= limit:
            return self
        bar = np.partition(self.uses, -limit)[-limit]
        above, tied = np.flatnonzero(self.uses > bar), np.flatnonzero(self.uses == bar)
        return self.take(np.append(above, tied[alphabetical(self.words.take(tied))[: limit - len(above)]]))

    def ranked(self) -> "WordCounts":
        return self.take(by_count(self.words, -self.uses))


class Lexicon(NamedTuple):
    """Finds the position of words in a vocabulary. One that Spark 3 learned may hold null."""

    lookup: Lookup
    null: int  # its position, or else the vocabulary's size

    @staticmethod
    def of(words: pa.Array) -> "Lexicon":
        known = _null_apart(words)
        lookup = Lookup(known)
        if (repeated := lookup.find(known, null=0) != np.arange(len(words))).any():
            twice = words[int(repeated.argmax())].as_py()
            raise IllegalArgumentException(f"the vocabulary has {shown(twice)} twice. List each word once.")
        return Lexicon(lookup, int(lookup.find(_null_apart(pa.nulls(1)), null=0)[0]))

    def find(self, documents: Documents) -> Array:
        """As int32. An unknown word gets the vocabulary's size."""
        return self.lookup.find(documents.words.arrow(documents.valid), null=self.null)


def _null_apart(words: pa.Array) -> pa.Array:
    """Null becomes a byte that no text has."""
    return words.cast(pa.large_binary()).fill_null(b"\xff").view(pa.large_string())


def commonest_words(
    data: Dataset[Documents], limit: int, wanted: Callable[[WordCounts], Array]
) -> WordCounts:
    """The most used of the words that `wanted` marks, in falling order, with ties in Java's order.

    Words are added up in shards, so no process holds them all, and the driver gets only the winners.
    """
    shards = _SHARDS_ON_SPARK if data.remote else _SHARDS_HERE

    def finish(shard: int, parts: list[WordCounts]) -> WordCounts:
        counts = WordCounts.added(parts)
        return counts.take(np.flatnonzero(wanted(counts))).commonest(limit)

    def merge(left: WordCounts, right: WordCounts) -> WordCounts:
        both = _stacked([left, right], left.documents)
        return both.commonest(limit) if len(both.uses) > 2 * limit else both

    totals = data.map(WordCounts.of).regroup(partial(WordCounts.shards, count=shards), finish)
    return totals.aggregate(lambda counts: counts, merge).commonest(limit).ranked()


def _stacked(parts: Sequence[WordCounts], documents: int) -> WordCounts:
    uses, holders = np.concatenate([p.uses for p in parts]), np.concatenate([p.holders for p in parts])
    return WordCounts(pa.concat_arrays([part.words for part in parts]), uses, holders, documents)


def positive_counts(matrix: Matrix) -> Array:
    """In how many rows each slot is above zero."""
    if matrix.centre is not None or matrix.is_dense:
        return np.count_nonzero(matrix.to_dense() > 0, axis=0)
    sparse, counts = matrix.to_sparse(), np.zeros(matrix.width, np.int64)
    _count_positive(sparse.indices, sparse.values, counts)
    return counts


@kernel(_nrt=False)
def _tally(starts: Array, codes: Array, tallies: Array) -> None:
    """For each word: its uses, its documents, and the last of those."""
    for row in range(1, len(starts)):
        for entry in range(starts[row - 1], starts[row]):
            code = U(codes[U(entry)])
            tallies[code, 0] += 1
            tallies[code, 1] += tallies[code, 2] != row
            tallies[code, 2] = row


@kernel(_nrt=False)
def _count_positive(indices: Array, values: Array, counts: Array) -> None:
    for entry in range(len(indices)):
        counts[U(indices[entry])] += values[entry] > 0
