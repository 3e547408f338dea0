"""Sentences whose words are numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.text.documents import Documents
from firesteel.core.arrays import Array
from firesteel.core.vocabulary import Vocabulary


class Sentences(NamedTuple):
    """Sentence `s` is `words[starts[s]:starts[s + 1]]`."""

    words: Array
    starts: Array

    @staticmethod
    def of(documents: Documents, vocabulary: Vocabulary) -> "Sentences":
        """An unknown word gets the vocabulary's length."""
        return Sentences(vocabulary.find(documents.words.arrow(documents.valid)), documents.starts)

    @staticmethod
    def joined(parts: Sequence["Sentences"]) -> "Sentences":
        lengths = np.concatenate([np.diff(part.starts) for part in parts])
        return Sentences(np.concatenate([part.words for part in parts]), np.append(0, np.cumsum(lengths)))

    def known(self, count: int) -> "Sentences":
        """With only the words that are numbered below `count`."""
        unknown = np.flatnonzero(self.words >= count)
        return Sentences(np.delete(self.words, unknown), self.starts - unknown.searchsorted(self.starts))

    def cut(self, longest: int) -> "Sentences":
        """Long sentences become several, and empty ones go."""
        pieces = -(-np.diff(self.starts) // longest)
        numbers = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        starts = np.repeat(self.starts[:-1], pieces) + numbers * longest
        return Sentences(self.words, np.append(starts, len(self.words)))

    def between(self, low: int, high: int) -> "Sentences":
        """The sentences that start at a word from `low` up to `high`."""
        first, end = self.starts[:-1].searchsorted([low, high])
        starts = self.starts[first : end + 1]
        return Sentences(self.words[starts[0] : starts[-1]], starts - starts[0])
