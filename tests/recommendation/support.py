"""Seeded ratings, and ALS's mathematics written plainly in float64."""

import numpy as np
import pyarrow as pa
from scipy.optimize import nnls

MODES = {
    "explicit": {},
    "implicit": {"implicitPrefs": True, "alpha": 3.0},
    "nonnegative": {"nonnegative": True},
    "both": {"implicitPrefs": True, "alpha": 0.5, "nonnegative": True},
}


def ratings(count=1500, users=90, items=40, seed=0):
    """Of rank 3 with noise. Some are negative or zero, some pairs repeat, and the ids have gaps."""
    random = np.random.default_rng(seed)
    user, item = (np.floor(size * random.random(count) ** 2).astype(int) for size in (users, items))
    left, right = (np.random.default_rng(size).normal(0.6, 0.7, (size, 3)) for size in (users, items))
    rating = np.round(2 * (left[user] * right[item]).sum(axis=1) + random.normal(0, 0.5, count)) / 2
    return pa.table({"user": 7 * user - 50, "item": item**2, "rating": rating})


TABLE = ratings()


def predictions(scored):
    return sorted((row.user, row.item, repr(row.prediction)) for row in scored.collect())


def factors(model):
    """A dictionary of vectors for the users, and one for the items."""
    frames = model.userFactors, model.itemFactors
    return [{key: np.array(vector) for key, vector in frame.collect()} for frame in frames]


def best_vector(rated, values, everything, stage):
    weights, targets, counted = np.ones(len(values)), values, len(values)
    if stage.getImplicitPrefs():
        weights = stage.getAlpha() * np.abs(values)
        targets, counted = (1 + weights) * (values > 0), (values > 0).sum()
    system = (rated.T * weights) @ rated + stage.getRegParam() * counted * np.eye(rated.shape[1])
    system += stage.getImplicitPrefs() * everything.T @ everything
    if not stage.getNonnegative():
        return np.linalg.lstsq(system, rated.T @ targets, rcond=1e-12)[0]
    lower = np.linalg.cholesky(system + 1e-12 * np.eye(len(system)))
    return nnls(lower.T, np.linalg.solve(lower, rated.T @ targets))[0]


def assert_optimal(model, stage, table, side=0, tolerance=2e-4):
    """Each vector of one side is the best, given the other side's."""
    found = factors(model)
    own, other, values = table[side].to_numpy(), table[1 - side].to_numpy(), table[2].to_numpy()
    assert sorted(found[side]) == sorted(set(own)) and sorted(found[1 - side]) == sorted(set(other))
    rated, everything = (
        np.array([found[1 - side][key] for key in other]),
        np.array([*found[1 - side].values()]),
    )
    for key, vector in found[side].items():
        best = best_vector(rated[own == key], values[own == key], everything, stage)
        np.testing.assert_allclose(vector, best, atol=tolerance * (0.01 + np.abs(best).max()))


def objective(model, stage, table):
    users, items = factors(model)
    x, y = (
        np.array([side[key] for key in ids.to_numpy()]) for side, ids in zip((users, items), table.columns)
    )
    values, predicted, lengths = table[2].to_numpy(), (x * y).sum(axis=1), (x * x + y * y).sum(axis=1)
    if not stage.getImplicitPrefs():
        return ((values - predicted) ** 2 + stage.getRegParam() * lengths).sum()
    liked, everything = values > 0, np.array([*users.values()]) @ np.array([*items.values()]).T
    rated = (1 + stage.getAlpha() * np.abs(values)) * (liked - predicted) ** 2 - predicted**2
    return (everything**2).sum() + rated.sum() + stage.getRegParam() * lengths[liked].sum()


def assert_best(rows, askers, offered, count):
    """The rows are one for each asker, with the largest products in order."""
    assert sorted(row[0] for row in rows) == sorted(askers)
    for key, choices in rows:
        scores = {other: askers[key] @ vector for other, vector in offered.items()}
        expected = sorted(scores.values(), reverse=True)[:count]
        assert len({other for other, _ in choices}) == len(expected)
        for found in ([score for _, score in choices], [scores[other] for other, _ in choices]):
            np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
