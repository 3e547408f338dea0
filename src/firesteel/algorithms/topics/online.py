"""Online variational Bayes (Hoffman, Blei and Bach, 2010): one pass for each mini-batch."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, zeta

from firesteel.algorithms.topics.corpus import TURNS, Census, Documents, Topics
from firesteel.algorithms.topics.digamma import scaled_exp_digamma
from firesteel.algorithms.topics.inference import Inference, padded
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.jit import kernel
from firesteel.core.progress import progress
from firesteel.core.room import empty

_MOST_ROUNDS = 100


@dataclass(frozen=True)
class Schedule:
    iterations: int
    share: float  # of the documents, in each mini-batch
    offset: float
    decay: float
    learns_prior: bool


class _Batch(NamedTuple):
    tally: Array
    logs: Array  # the sum, over the documents with words, of each topic's expected log share
    documents: int
    with_words: int

    def merge(self, other: "_Batch") -> "_Batch":
        np.add(self.tally, other.tally, out=self.tally)
        counts = self.documents + other.documents, self.with_words + other.with_words
        return _Batch(self.tally, self.logs + other.logs, *counts)


def fit_online(data: Dataset[Documents], census: Census, first: Topics, plan: Schedule) -> Topics:
    """`first` has the census's rows."""
    rows, prior, counts, steps = census.rows(), first.document_prior, padded(first.counts), 0
    topics, unused, span = len(prior), np.count_nonzero(rows == 0), max(1, int(plan.share * TURNS))
    totals, table = counts[1:].sum(axis=0), empty(*counts.shape)
    with progress("LDA", plan.iterations) as advance:
        for iteration in range(plan.iterations):
            logs = digamma((totals + unused * counts[0])[:topics])
            scaled_exp_digamma(counts, padded(np.exp(np.minimum(-logs, 300.0))), table)
            inference = Inference(table, rows, prior, True, _MOST_ROUNDS)
            summarise = partial(_summarise, inference, iteration * span % TURNS, span, data.remote)
            batch = data.aggregate(summarise, _Batch.merge)
            if batch.with_words:
                rate = (plan.offset + (steps := steps + 1)) ** -plan.decay
                scale = census.documents / batch.documents
                _move_topics(counts, table, batch.tally, topics, rate, scale, first.term_prior, totals)
                if plan.learns_prior and prior.all():
                    prior = _moved_prior(prior, batch.logs / batch.with_words, rate)
            advance()
    return Topics(counts[:, :topics].take(rows, axis=0), prior, first.term_prior)


def _summarise(inference: Inference, first: int, span: int, remote: bool, block: Documents) -> _Batch:
    chosen = np.flatnonzero(block.turns - np.uint32(first) <= np.uint32(span - 1))
    filled = chosen[block.counts.starts[chosen + 1] > block.counts.starts[chosen]]
    tally, logs = inference.blank_tally(), np.zeros(len(inference.prior))
    for mixes in inference.mixes(block.counts, filled, tally=tally):
        logs += digamma(mixes).sum(axis=0) - digamma(mixes.sum(axis=1)).sum()
    return _Batch(
        np.ascontiguousarray(tally[:, : len(logs)]) if remote else tally, logs, len(chosen), len(filled)
    )


@kernel(_nrt=False)
def _move_topics(
    counts: Array,
    table: Array,
    tally: Array,
    topics: int,
    rate: float,
    scale: float,
    prior: float,
    totals: Array,
) -> None:
    """Towards what the whole corpus would give if it were like the batch. `totals` leaves out row 0."""
    for row in range(len(counts)):
        for topic in range(topics):
            target = prior + scale * tally[row, topic] * table[row, topic]
            counts[row, topic] = moved = counts[row, topic] + rate * (target - counts[row, topic])
            totals[topic] = totals[topic] + moved if row else 0.0


def _moved_prior(prior: Array, logs: Array, rate: float) -> Array:
    """Part of a Newton step, if that stays positive. The Hessian is a diagonal plus a constant."""
    slope, curve = logs - digamma(prior) + digamma(prior.sum()), zeta(2, prior)
    shared = (slope / curve).sum() / ((1 / curve).sum() - 1 / zeta(2, prior.sum()))
    moved = prior + rate * (slope - shared) / curve
    return moved if ((moved > 0) & (moved < np.inf)).all() else prior
