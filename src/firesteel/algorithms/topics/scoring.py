"""What fitted topics say about documents, whose stored counts must all be above 0."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from firesteel.algorithms.topics.corpus import Topics
from firesteel.algorithms.topics.digamma import digamma
from firesteel.algorithms.topics.inference import Inference, log_likelihood, padded
from firesteel.algorithms.topics.starts import first_guesses
from firesteel.core.arrays import Array
from firesteel.core.groups import Sparse

_MOST_ROUNDS = 10_000  # Spark has no limit, and never ends on counts too large for its tolerance.


@dataclass(frozen=True)
class Shares:
    inference: Inference
    start: Array

    @staticmethod
    def of(topics: Topics) -> "Shares":
        table, prior = padded(np.exp(_expected_logs(topics.counts.T).T)), topics.document_prior
        inference = Inference(table, np.arange(len(table), dtype=np.int32), prior, True, _MOST_ROUNDS)
        return Shares(inference, first_guesses(np.zeros(1, np.int64), len(prior)))

    def __call__(self, documents: Sparse) -> Array:
        """Each document's share of each topic. An empty one has none."""
        mixes = self.inference.all_mixes(documents, self.start)
        totals = mixes.sum(axis=1)
        mixes /= np.where(_has_words(documents) & (totals > 0), totals, np.inf)[:, None]
        return mixes


@dataclass(frozen=True)
class DocumentBound:
    inference: Inference
    table: Array  # Each term's row is divided by its largest entry, whose logarithm is in `peaks`.
    peaks: Array

    def __call__(self, documents: Sparse, ids: Array) -> Array:
        """These documents' part of the bound, and their number of words."""
        prior, kept = self.inference.prior, _has_words(documents)
        mixes = self.inference.all_mixes(documents, first_guesses(ids, len(prior)))
        logs = _expected_logs(mixes)
        words = log_likelihood(documents, self.inference.rows, self.table, np.exp(logs))
        words += documents.values @ self.peaks[documents.indices]
        return np.array([words + _dirichlet_bound(mixes[kept], logs[kept], prior), documents.values.sum()])


def likelihood_bound(topics: Topics, inference: Inference) -> tuple[float, DocumentBound]:
    """The variational bound on the log likelihood: the topics' part, and what gives the documents'."""
    # EM leaves a term that it never met at zero, where the bound is undefined.
    counts = np.where(topics.counts > 0, topics.counts, topics.term_prior).T
    logs = _expected_logs(counts)
    peaks = logs.max(axis=0)
    own = _dirichlet_bound(counts, logs, np.full(counts.shape[1], topics.term_prior))
    return own, DocumentBound(inference, np.ascontiguousarray(np.exp(logs - peaks).T), peaks)


def _has_words(documents: Sparse) -> Array:
    return np.diff(documents.starts) > 0


def _expected_logs(parameters: Array) -> Array:
    """Of each row's Dirichlet distribution."""
    totals = parameters.sum(axis=1, keepdims=True)
    return digamma(parameters) - digamma(np.where(totals > 0, totals, 1.0))


def _dirichlet_bound(parameters: Array, logs: Array, prior: Array) -> float:
    """Less the divergence of each row's Dirichlet distribution from the prior."""
    constant = gammaln(prior.sum()) - gammaln(prior).sum()
    own = gammaln(parameters).sum() - gammaln(parameters.sum(axis=1)).sum()
    return float(((prior - parameters) * logs).sum() + own + len(parameters) * constant)
