"""From features to a fitted linear model's scores and probabilities, each of shape (rows, classes)."""

import numpy as np

from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix


def margins(weights: Array, intercepts: Array, features: Matrix) -> Array:
    scores = features.dot(weights)
    scores += intercepts
    return scores


def binomial_raw(weights: Array, intercepts: Array, features: Matrix) -> Array:
    scores = margins(weights, intercepts, features)
    raw = np.empty_like(scores, shape=(features.rows, 2), order="C")
    raw[:, 1] = scores[:, 0]
    np.negative(raw[:, 1], out=raw[:, 0])
    return raw


def binomial_probability(raw: Array) -> Array:
    """Each class from its own score, so that a tiny probability keeps its digits."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-raw))


def softmax(raw: Array) -> Array:
    raw = np.minimum(raw, 1e300)  # A model of a single label has an infinite intercept.
    shares = np.exp(raw - raw.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)
