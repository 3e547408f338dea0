"""Lists of words, and what is done to them as lists."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.memory import check_fits
from firesteel.core.utf8 import S, Texts, U, copy


def flattened(lists: pa.Array) -> tuple[Array, pa.Array]:
    """Where each list starts, as int64 from 0, and all their items."""
    starts = np.zeros(len(lists) + 1, np.int64)
    np.cumsum(lists.value_lengths().to_numpy(), out=starts[1:])
    return starts, lists.flatten()


class Documents(NamedTuple):
    """Document i has the words from `starts[i]` to `starts[i + 1]`. `valid` is False for a null word."""

    starts: Array
    words: Texts
    valid: Array | None = None

    @staticmethod
    def of(lists: pa.Array) -> "Documents":
        starts, words = flattened(lists)
        valid = words.is_valid().to_numpy(zero_copy_only=False) if words.null_count else None
        return Documents(starts, Texts.of(words), valid)

    def arrow(self) -> pa.Array:
        return pa.ListArray.from_arrays(pa.array(self.starts, pa.int32()), self.words.arrow(self.valid))

    def keep(self, kept: Array) -> "Documents":
        """Only the words that are marked."""
        starts, out = np.zeros_like(self.starts), Texts.room(self.words.number, self.words.size)
        _keep(self.starts, self.words, kept, starts, out)
        return Documents(starts, out.first(starts[-1]), None if self.valid is None else self.valid[kept])

    def at_least(self, length: int) -> "Documents":
        """Only the words that are so long in Java, where an emoji counts twice."""
        kept = np.empty(self.words.number, bool)
        _mark_long(self.words, length, kept)
        return self.keep(kept)

    def ngrams(self, n: int) -> "Documents":
        """Each run of n words, joined by spaces. As in Spark, a null word is spelled out."""
        words = self.words if self.valid is None else Texts.of(self.words.arrow(self.valid).fill_null("null"))
        starts = np.zeros_like(self.starts)
        np.cumsum(np.maximum(np.diff(self.starts) - (n - 1), 0), out=starts[1:])
        size = _ngram_bytes(self.starts, words.starts, n)
        check_fits(size, f"{starts[-1]:,} runs of {n:,} words", "Lower n.")
        out = Texts.room(starts[-1], size)
        _join(self.starts, words, n, out)
        return Documents(starts, out.first(starts[-1]))


@kernel(_nrt=False)
def _keep(starts: Array, words: Texts, kept: Array, new_starts: Array, out: Texts) -> None:
    count = free = 0
    for row in range(len(starts) - 1):
        for word in range(starts[row], starts[row + 1]):
            end = copy(words.data, words.starts[U(word)], words.starts[U(word + 1)], out.data, free)
            out.starts[U(count + 1)] = end
            keep = S(kept[U(word)])  # Arithmetic, since a branch here could not be predicted.
            count, free = count + keep, free + (end - free) * keep
        new_starts[row + 1] = count


@kernel(_nrt=False)
def _mark_long(words: Texts, length: int, kept: Array) -> None:
    for word in range(len(kept)):
        at, stop, units = words.starts[word], words.starts[word + 1], 0
        while at < stop and units < length:
            byte = words.data[U(at)]
            at, units = at + 1, units + (byte & 0xC0 != 0x80) + (byte >= 0xF0)
        kept[word] = units >= length


@kernel(_nrt=False)
def _ngram_bytes(starts: Array, word_starts: Array, n: int) -> int:
    size = 0
    for row in range(len(starts) - 1):
        for first in range(starts[row], starts[row + 1] - n + 1):
            size += word_starts[U(first + n)] - word_starts[U(first)] + n - 1
    return size


@kernel(_nrt=False)
def _join(starts: Array, words: Texts, n: int, out: Texts) -> None:
    count = free = 0
    for row in range(len(starts) - 1):
        for first in range(starts[row], starts[row + 1] - n + 1):
            for word in range(first, first + n):
                free = copy(words.data, words.starts[U(word)], words.starts[U(word + 1)], out.data, free)
                out.data[U(free)] = 0x20
                free += 1
            count, free = count + 1, free - 1
            out.starts[U(count)] = free
