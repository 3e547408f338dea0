"""Association rules with one item as the consequent, and what they suggest for a basket."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.algorithms.patterns.levels import Level
from firesteel.algorithms.patterns.lists import as_lists
from firesteel.algorithms.patterns.mining import Patterns
from firesteel.algorithms.patterns.rows import Rows
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel
from firesteel.core.memory import check_fits
from firesteel.core.utf8 import U

_CHECKS = 1 << 26  # of a rule against 64 baskets, in one call of the kernel


class Rules(NamedTuple):
    """Those whose antecedents have one length. Items are given as the steps of a path."""

    antecedents: Array
    consequents: Array
    confidences: Array
    counts: Array  # of the rows that have both sides


def association_rules(patterns: Patterns, least_confidence: float) -> list[Rules]:
    found, size = [], 0
    for shorter, level, subsets in with_subsets(patterns):
        confidences = level.counts[:, None] / shorter.counts[subsets]
        sets, dropped = np.nonzero(confidences >= least_confidence)
        size += len(sets) * (48 + 24 * subsets.shape[1])
        check_fits(size, "the association rules", "Raise minConfidence or minSupport.")
        antecedents = shorter.paths.take(subsets[sets, dropped], 0)
        found.append(
            Rules(antecedents, level.paths[sets, dropped], confidences[sets, dropped], level.counts[sets])
        )
    return found


def with_subsets(patterns: Patterns) -> Iterator[tuple[Level, Level, Array]]:
    """Each level after the one before it, with where each set is found there once an item is left out."""
    width, keys = len(patterns.items), [np.arange(len(patterns.items))]
    subsets = np.zeros((width, 1), np.intp)

    def child(depth: int, parents: Array, steps: Array) -> Array:
        places = keys[depth].searchsorted(wanted := parents * width + (steps >> 1))
        if not len(keys[depth]) or (keys[depth].take(places, mode="clip") != wanted).any():
            raise ValueError("it has an item set without one of its subsets")
        return places

    for last, (shorter, level) in enumerate(zip(patterns.levels, patterns.levels[1:]), 1):
        parents = np.zeros(len(level), np.intp)
        for depth in range(last):
            parents = child(depth, parents, level.paths[:, depth])
        keys.append(parents * width + (level.paths[:, last] >> 1))
        others = (child(last - 1, subsets[parents, depth], level.paths[:, last]) for depth in range(last))
        subsets = np.column_stack([*others, parents])
        yield shorter, level, subsets


@dataclass(frozen=True)
class Suggester:
    """Rules by falling confidence, and then with the commoner consequent first."""

    items: pa.Array
    starts: Array
    ranks: Array  # of each rule's antecedent, and then of its consequent

    @staticmethod
    def of(items: pa.Array, rules: Sequence[Rules]) -> "Suggester":
        if not rules:
            return Suggester(items, np.zeros(1, np.int64), np.zeros(0, np.int32))
        sides = [np.column_stack([each.antecedents, each.consequents]) >> 1 for each in rules]
        lengths = np.concatenate([np.full(len(each), each.shape[1]) for each in sides])
        ranks, ends = np.concatenate([each.ravel() for each in sides]), np.cumsum(lengths)
        order = np.lexsort([ranks[ends - 1], -np.concatenate([each.confidences for each in rules])])
        starts = np.append(0, np.cumsum(lengths[order]))
        entries = np.arange(len(ranks)) + (ends[order] - starts[1:]).repeat(lengths[order])
        return Suggester(items, starts, ranks[entries])

    def __call__(self, baskets: Rows) -> pa.Array:
        """For each basket, the consequents that it lacks of the rules that it meets."""
        held, sizes = baskets.ranks_in(self.items)[baskets.codes], np.zeros(len(baskets) + 1, np.int64)
        step = 64 * max(_CHECKS // len(self.starts), 1)
        found = [
            _suggest(
                baskets.row_starts[low:][: step + 1],
                held,
                self.starts,
                self.ranks,
                len(self.items),
                sizes[low + 1 :],
            )
            for low in range(0, len(baskets), step)
        ]
        return as_lists(np.cumsum(sizes), self.items.take(np.concatenate(found)))


@kernel
def _suggest(baskets: Array, held: Array, starts: Array, ranks: Array, width: int, sizes: Array) -> Array:
    """Takes 64 baskets at a time, with a bit for each."""
    has, got = np.zeros(width + 1, np.uint64), np.zeros(width + 1, np.uint64)
    most = min(len(starts), 64 * width)
    hits, hit_ranks, out, used = np.empty(most, np.uint64), np.empty(most, np.int32), np.empty(0, np.int32), 0
    for low in range(0, len(baskets) - 1, 64):
        high, count = min(low + 64, len(baskets) - 1), 0
        for basket in range(low, high):
            for at in range(U(baskets[basket]), U(baskets[basket + 1])):
                has[U(held[at])] |= U(1) << U(basket - low)
        for rule in range(len(starts) - 1):
            entry, last = U(starts[rule]), U(starts[rule + 1] - 1)
            meeting = ~(has[U(ranks[last])] | got[U(ranks[last])])
            while meeting and entry < last:
                meeting, entry = meeting & has[U(ranks[entry])], entry + U(1)
            if meeting:
                got[U(ranks[last])] |= meeting
                hits[count], hit_ranks[count], count = meeting, ranks[last], count + 1
        for basket in range(low, high):
            if used + count > len(out):
                out = np.concatenate((out, np.empty(used + count, np.int32)))
            before = used
            for hit in range(count):
                out[U(used)] = hit_ranks[hit]
                used += (hits[hit] >> U(basket - low)) & U(1) != 0
            sizes[basket] = used - before
        for at in range(U(baskets[low]), U(baskets[high])):
            has[U(held[at])] = 0
        for hit in range(count):
            got[U(hit_ranks[hit])] = 0
    return out[:used]
