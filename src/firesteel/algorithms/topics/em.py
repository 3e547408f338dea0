"""Expectation maximisation of the posterior (Asuncion, Welling, Smyth and Teh, 2009).

Each pass settles every document's mix anew, so a document carries nothing from one pass to the next.
"""

from dataclasses import dataclass
from functools import partial
from operator import iadd

import numpy as np

from firesteel.algorithms.topics.corpus import Assigned, Census, Documents, Topics
from firesteel.algorithms.topics.inference import Inference, log_likelihood, padded
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.progress import progress

_MOST_ROUNDS = 50


def fit_em(data: Dataset[Documents], census: Census, first: Topics, iterations: int) -> Topics:
    """`first` has the census's rows. A term's uses start out in the proportions of its row."""
    rows, topics = census.rows(), len(first.document_prior)
    uses = np.append(0.0, census.uses[rows > 0])
    counts = first.counts * (uses / first.counts.sum(axis=1))[:, None]
    with progress("LDA", iterations) as advance:
        for _ in range(iterations):
            inference = _inference(Topics(counts, first.document_prior, first.term_prior), rows)
            counts = data.aggregate(partial(_tally, inference), iadd) * inference.table[:, :topics]
            advance()
    return Topics(counts.take(rows, axis=0), first.document_prior, first.term_prior)


def _inference(topics: Topics, rows: Array) -> Inference:
    """With the most probable chance of each term in each topic."""
    extra = topics.term_prior - 1
    table = padded((topics.counts + extra) / (topics.counts.sum(axis=0) + len(rows) * extra))
    return Inference(table, rows, topics.document_prior - 1, False, _MOST_ROUNDS)


def _tally(inference: Inference, block: Documents) -> Array:
    tally = inference.blank_tally()
    for _ in inference.mixes(block.counts, np.arange(block.counts.rows), tally=tally):
        pass
    return tally[:, : len(inference.prior)]


@dataclass(frozen=True)
class Posterior:
    """The two parts of what EM maximises: the log likelihood of the documents, and the log prior."""

    inference: Inference

    @staticmethod
    def of(topics: Topics) -> "Posterior":
        return Posterior(_inference(topics, np.arange(len(topics.counts), dtype=np.int32)))

    def assign(self, block: Documents) -> Assigned:
        return Assigned(block.counts, self.inference.all_mixes(block.counts) - self.inference.prior)

    def of_documents(self, assigned: Assigned) -> Array:
        given, documents = self.inference, assigned.documents
        shares: Array = assigned.words + given.prior
        shares /= shares.sum(axis=1, keepdims=True)
        prior = np.log(shares[np.diff(documents.starts) > 0]).sum(axis=0) @ given.prior
        return np.array([log_likelihood(documents, given.rows, given.table, shares), prior])

    def of_terms(self, topics: Topics) -> Array:
        """As in Spark, a term that never occurs has no part in the prior."""
        chances = self.inference.table[topics.counts.any(axis=1), : topics.counts.shape[1]]
        return np.array([0.0, (topics.term_prior - 1) * np.log(chances).sum()])
