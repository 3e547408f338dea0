"""Each document's mix of topics, given the topics. Both optimisers and the model run this one fixed point."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.topics.digamma import exp_digamma
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse
from firesteel.core.jit import kernel
from firesteel.core.lanes.doubles import LANES, larger, load, neighbour_sums, repeat, store, total
from firesteel.core.room import empty

_TOLERANCE = 1e-3  # of the mean change in a document's mix, as in Spark
_CELLS_A_CALL = 1 << 21


def padded(values: Array) -> Array:
    """With zeros after the last topic, up to a whole number of lanes."""
    topics = values.shape[-1]
    out = empty(*values.shape[:-1], topics + -topics % LANES)
    out[..., :topics], out[..., topics:] = values, 0.0
    return out


@dataclass(frozen=True)
class Inference:
    """A word goes to each topic in proportion to its entry in `table` times the document's weight.

    A mix is `prior` plus the words that each topic got. The weight is the mix itself or, if `variational`,
    its `exp(digamma)`.
    """

    table: Array  # padded
    rows: Array  # each term's row in the table
    prior: Array
    variational: bool
    most_rounds: int

    def mixes(
        self, documents: Sparse, chosen: Array, start: Array | None = None, tally: Array | None = None
    ) -> Iterator[Array]:
        """Those of the chosen documents, some at a time. `start` is one first guess, or one for each.

        `tally` gains the words that each topic got, divided by `table`.
        """
        topics, prior = len(self.prior), padded(self.prior)
        start = np.broadcast_to(1.0 if start is None else start, (len(chosen), topics))
        tally, arrays = (
            np.empty((0, 0)) if tally is None else tally,
            map(np.ascontiguousarray, documents.entries),
        )
        given = *arrays, self.rows, self.table, prior, self.variational, _TOLERANCE * topics, self.most_rounds
        step = 1 + _CELLS_A_CALL // (len(prior) * (LANES + len(documents.values) // documents.rows))
        for first in range(0, len(chosen), step):
            found = padded(start[first : first + step])
            _settle(*given, chosen[first : first + step], found, tally)
            yield found[:, :topics]

    def blank_tally(self) -> Array:
        (tally := empty(*self.table.shape)).fill(0.0)
        return tally

    def all_mixes(self, documents: Sparse, start: Array | None = None) -> Array:
        return np.concatenate(list(self.mixes(documents, np.arange(documents.rows), start)))


@kernel
def _settle(
    starts: Array,
    terms: Array,
    counts: Array,
    rows: Array,
    table: Array,
    prior: Array,
    variational: bool,
    tolerance: float,
    most_rounds: int,
    chosen: Array,
    mixes: Array,
    tally: Array,
) -> None:
    width, room, prior_total = len(prior), 0, 0.0
    for document in chosen:
        room = max(room, starts[document + 1] - starts[document] + LANES)
    for value in prior:
        prior_total += value
    places, held, ratios, weights = np.empty(room, np.int64), np.empty(room), np.empty(room), np.empty(width)
    for index in range(len(chosen)):
        size, words, mix = 0, prior_total, index * width
        for entry in range(starts[chosen[index]], starts[chosen[index] + 1]):
            places[size], held[size] = rows[terms[entry]] * width, counts[entry]
            size, words = size + 1, words + counts[entry]
        for spare in range(size, size + LANES):
            places[spare], held[spare] = 0, 0.0
        # Spark divides the weights by this, which cancels out everywhere else.
        floor = exp_digamma(repeat(words)) * 1e-100
        for at in range(0, width, LANES):
            first = load(mixes, mix + at)
            store(weights, at, exp_digamma(first) if variational else first)
        for _ in range(most_rounds):
            _divide(table, places, held, size, weights, floor, ratios)
            change = repeat(0.0)
            for at in range(0, width, LANES):
                new = load(weights, at) * _gather(table, places, ratios, size, at) + load(prior, at)
                old = load(mixes, mix + at)
                change = change + larger(new - old, old - new)
                store(mixes, mix + at, new)
                store(weights, at, exp_digamma(new) if variational else new)
            if not total(change) > tolerance:
                break
        if len(tally):
            _divide(table, places, held, size, weights, floor, ratios)
            for entry in range(size):
                for at in range(0, width, LANES):
                    cell = places[entry] + at
                    store(tally, cell, load(tally, cell) + ratios[entry] * load(weights, at))


@kernel(forceinline=True, _nrt=False)
def _divide(
    table: Array, places: Array, counts: Array, size: int, weights: Array, floor: float, ratios: Array
) -> None:
    """Each term's count, over the weighted sum of its row."""
    for first in range(0, size, LANES):
        a = b = c = d = e = f = g = h = repeat(0.0)
        pa, pb, pc, pd = places[first], places[first + 1], places[first + 2], places[first + 3]
        pe, pf, pg, ph = places[first + 4], places[first + 5], places[first + 6], places[first + 7]
        for at in range(0, len(weights), LANES):
            weight = load(weights, at)
            a, b = a + weight * load(table, pa + at), b + weight * load(table, pb + at)
            c, d = c + weight * load(table, pc + at), d + weight * load(table, pd + at)
            e, f = e + weight * load(table, pe + at), f + weight * load(table, pf + at)
            g, h = g + weight * load(table, pg + at), h + weight * load(table, ph + at)
        left = neighbour_sums(neighbour_sums(a, b), neighbour_sums(c, d))
        right = neighbour_sums(neighbour_sums(e, f), neighbour_sums(g, h))
        store(ratios, first, load(counts, first) / (neighbour_sums(left, right) + floor))


@kernel(forceinline=True, _nrt=False)
def _gather(table: Array, places: Array, ratios: Array, size: int, at: int) -> float:
    """Eight topics' sums of the terms' rows, each times its ratio."""
    a = b = c = d = repeat(0.0)
    for i in range(0, size, 4):
        a = a + ratios[i] * load(table, places[i] + at)
        b = b + ratios[i + 1] * load(table, places[i + 1] + at)
        c = c + ratios[i + 2] * load(table, places[i + 2] + at)
        d = d + ratios[i + 3] * load(table, places[i + 3] + at)
    return (a + b) + (c + d)


def log_likelihood(documents: Sparse, rows: Array, table: Array, weights: Array) -> float:
    """Of the words, if a term's chance is its row of the table times its document's weights."""
    arrays = map(np.ascontiguousarray, (*documents.entries, rows, table, weights))
    return float(_log_likelihood(*arrays))


@kernel(fastmath={"reassoc", "contract"}, _nrt=False)
def _log_likelihood(
    starts: Array, terms: Array, counts: Array, rows: Array, table: Array, weights: Array
) -> float:
    found = 0.0
    for document in range(len(weights)):
        for entry in range(starts[document], starts[document + 1]):
            chance, row = 1e-300, rows[terms[entry]]
            for topic in range(weights.shape[1]):
                chance += table[row, topic] * weights[document, topic]
            found += counts[entry] * np.log(chance)
    return found
