"""Data for the regression tests."""

import numpy as np
import pyarrow as pa

from tests.logistic.support import table


def sample(rows=200, seed=0):
    """Correlated features of unlike scales and a one-hot column, a signal of about ±1, and weights."""
    random = np.random.default_rng(seed)
    normal = random.normal(size=(rows, 3))
    normal[:, 1] += normal[:, 0]
    hot = np.eye(3)[random.integers(3, size=rows), :2]
    signal = np.tanh(np.hstack([normal, hot]) @ random.normal(size=5) / 3)
    return np.hstack([normal * [1, 10, 0.3] + [0, 5, 2], hot]), signal, random.uniform(0.6, 3, rows)


def labels_of(family, signal, seed=0):
    random, means = np.random.default_rng(seed + 1), 4 * np.exp(signal / 2)
    if family == "binomial":
        return random.binomial(3, 1 / (1 + np.exp(-signal))) / 3
    if family == "gaussian":
        return means + random.standard_t(4, len(means)) / 3
    if family == "gamma":
        return random.gamma(8, means / 8)
    return random.poisson(means) * (1.0 if family == "poisson" else 0.7)


def frame(features, labels, weights=None, offsets=None, layout="dense"):
    rows = table(features, labels, weights, layout)
    return rows if offsets is None else rows.append_column("offset", pa.array(offsets))


def numbers(model):
    return np.append(model.coefficients.toArray(), model.intercept)


def with_ones(features):
    return np.column_stack([features, np.ones(len(features))])
