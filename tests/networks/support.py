"""Data for the tests of perceptrons and machines, and both models written out plainly in NumPy."""

from itertools import pairwise

import numpy as np
from scipy.special import expit, log_softmax


def mixed(rows=400, seed=0, scales=(1.0, 300.0, 0.01), offsets=(0.0, 2000.0, 0.5)):
    """Numbers of unlike scales, a constant, an empty slot and a one-hot column, and a curved score."""
    random = np.random.default_rng(seed)
    normal, hot = random.normal(size=(rows, 3)), np.eye(6)[random.integers(6, size=rows)]
    score = 1.5 * normal[:, 0] * normal[:, 1] + normal[:, 2] + hot[:, 0] * normal[:, 0] - hot[:, 1]
    return np.hstack([normal * scales + offsets, np.full((rows, 1), 2.0), np.zeros((rows, 1)), hot]), score


def classes(score, count=2, seed=0):
    noisy = score + np.random.default_rng(seed).normal(0, 0.4, len(score))
    return np.digitize(noisy, [0.0] if count == 2 else np.linspace(-0.7, 0.7, count - 1)).astype(float)


def network_scores(weights, sizes, features):
    cells, at = features, 0
    for inputs, units in pairwise(sizes):
        matrix = weights[at : at + inputs * units].reshape(inputs, units)
        cells = (expit(cells) if at else cells) @ matrix + weights[at + inputs * units :][:units]
        at += (inputs + 1) * units
    return cells


def network_loss(weights, sizes, features, labels):
    logs = log_softmax(network_scores(weights, sizes, features), axis=1)
    return -logs[np.arange(len(labels)), labels.astype(int)].mean()


def machine_scores(model, features):
    """Of either library's model, pair by pair."""
    pairs = np.triu(model.factors.toArray() @ model.factors.toArray().T, 1)
    return model.intercept + features @ model.linear.toArray() + ((features @ pairs) * features).sum(axis=1)


def machine_loss(model, features, labels, weights=None):
    scores = machine_scores(model, features)
    classifier = hasattr(model, "numClasses")
    losses = np.logaddexp(0, scores) - labels * scores if classifier else (scores - labels) ** 2
    return np.average(losses, weights=weights)


def slope(function, point, step=1e-5):
    return np.array([function(point + way) - function(point - way) for way in step * np.eye(len(point))]) / (
        2 * step
    )
