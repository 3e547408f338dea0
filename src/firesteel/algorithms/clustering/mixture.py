"""Fitting a Gaussian mixture by EM, from a start that k-means and EM find on a sample."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from firesteel.algorithms.clustering import kmeans
from firesteel.algorithms.clustering.centres import Centres, Tally
from firesteel.algorithms.clustering.gaussians import Evidence, Mixture
from firesteel.algorithms.clustering.held import Held, Rows
from firesteel.algorithms.clustering.points import Points
from firesteel.algorithms.clustering.sampling import Size, draw
from firesteel.algorithms.moments import Moments
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.memory import check_fits
from firesteel.core.progress import progress

_RIDGE = 1e-6  # of a feature's variance within clusters. It keeps every covariance invertible.
_FINEST = 1e-9  # of that variance: the least that takes its place, if some values lie much closer together
_ROUNDING = 1e-11  # of a component's own variance, which may be far greater
_AUDITION = 4  # iterations, after which the better start is kept
_MOST_LEAPS = 12
_SETTLED = 1e-4  # A gain in log-likelihood below this, for each row, changes nothing that matters.


@dataclass(frozen=True)
class Goal:
    k: int
    max_iter: int
    tol: float
    seed: int


class Fit(NamedTuple):
    mixture: Mixture
    ridge: Array  # what is added to each covariance's diagonal
    iterations: int = 0
    log_likelihood: float = -np.inf  # before the last update
    settled: bool = True


def check_mixture_fits(k: int, width: int) -> None:
    what = f"the covariances of {width:,} slots"
    check_fits(128 * k * width * width, what, "Use fewer slots, as PCA gives, or use KMeans.")


def fit_mixture(data: Dataset[Points], goal: Goal, width: int) -> Fit:
    least = max(2048, 16 * goal.k, 4 * goal.k * width)
    sample = draw(data, Size(least, 4 * least, max(32768, 16 * least)), goal.seed)
    points, held = sample.points, Held(sample.points, 2 * goal.k * width)
    check_mixture_fits(min(goal.k, len(points)), width)
    brief = replace(goal, max_iter=min(goal.max_iter, _AUDITION))
    starts = _starts(points, goal)
    if len(points) < 2 * goal.k * width:  # Likelihood would favour the start whose covariances are flattest.
        starts = [max(starts, key=lambda start: _diagonal_likelihood(start.mixture))]
    auditions = [_em(held, start, brief) for start in starts]
    fit = max(auditions, key=lambda each: each.log_likelihood)
    if not sample.is_whole:  # Finer steps would only fit the sample's noise.
        rough = replace(goal, tol=max(goal.tol, _SETTLED / 10 * points.masses.sum()))
        fit = _em(held, fit, rough)
    leaps = min(sample.rows // len(points) // 2, _MOST_LEAPS)
    return _em(data, Fit(fit.mixture, fit.ridge), goal, held, leaps)


def _starts(points: Points, goal: Goal) -> list[Fit]:
    """From k-means on the features as they are and, if their spreads differ much, on standardised ones."""
    moments = Moments.of(points.matrix, points.weights)
    variances, views = moments.squares / moments.weight, [points]
    if (varies := variances > 0).any() and variances.max() > 9 * variances[varies].min():
        scale = 1 / np.sqrt(np.where(varies, variances, 1.0))
        views.append(Points.of(points.matrix.rescaled(None, scale), points.weights, points.keys))
    starts = []
    for view in views:
        centres = Centres(kmeans.fit_here(view, kmeans.Goal(goal.k, tol=0.0, seed=goal.seed)).centres)
        starts.append(_of_clusters(points, centres.nearest(view)))
    within = np.min([np.einsum("k,kii->i", each.weights, each.covariances) for each in starts], axis=0)
    # A feature that is constant within each cluster, or everywhere, has no such variance to go by.
    usual = np.where(varies, np.where(within > 1e-18 * variances, within, variances), 1.0)
    ridge = _RIDGE * np.clip(_finest_variances(points), _FINEST * usual, usual)
    return [Fit(replace(each, covariances=_with_ridge(each.covariances, ridge)), ridge) for each in starts]


def _diagonal_likelihood(start: Mixture) -> float:
    """Of a row in its own cluster, up to a constant, if the features were independent within clusters."""
    variances = np.einsum("kii->ki", start.covariances)
    return float(start.weights @ (np.log(start.weights) - np.log(variances).sum(axis=1) / 2))


def _finest_variances(points: Points) -> Array:
    """For each feature, about that of the tightest group of its values. A wide group would hide it."""
    some = points.take(np.arange(0, len(points), 1 + len(points) // 2048)).to_dense()
    widths = np.full(points.width, np.inf)
    for slot, values in enumerate(map(np.unique, some.T)):
        if len(values) > (run := max(len(values) // 50, 20)):
            widths[slot] = (values[run:] - values[:-run]).min()
    return (100 * widths) ** 2  # A fiftieth of a normal distribution spans at least 0.05 deviations.


def _of_clusters(points: Points, labels: Array) -> Mixture:
    """Each covariance leans on the pooled one as if it were a few more rows, so that none starts flat."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    tally = Tally.of(points, labels.astype(np.int32), len(sizes))
    means, covariances = (
        tally.sums / tally.weights[:, None],
        np.empty((len(sizes), points.width, points.width)),
    )
    for label, mean in enumerate(means):
        own = points.take(np.flatnonzero(labels == label))
        gaps = (own.to_dense() - mean) * np.sqrt(own.masses / tally.weights[label])[:, None]
        covariances[label] = gaps.T @ gaps
    weights = tally.weights / tally.weights.sum()
    pooled = np.diag(np.einsum("k,kii->i", weights, covariances))
    return Mixture(weights, means, covariances + (pooled - covariances) / (1 + sizes)[:, None, None])


def _with_ridge(covariances: Array, ridge: Array) -> Array:
    covariances = (covariances + covariances.transpose(0, 2, 1)) / 2
    diagonals = np.einsum("kii->ki", covariances)
    diagonals += ridge + _ROUNDING * abs(diagonals)
    return covariances


def _em(data: Rows, fit: Fit, goal: Goal, sample: Rows | None = None, leaps: int = 0) -> Fit:
    """After each pass, a sample of the data may take the update `leaps` steps further."""
    trial = fit.mixture
    with progress("Gaussian mixture", goal.max_iter) as advance:
        while fit.iterations < goal.max_iter:
            found = data.aggregate(trial.evidence, Evidence.merge)
            gain = found.log_likelihood - fit.log_likelihood
            if trial is not fit.mixture and gain < -goal.tol:  # The sample has misled, so it leads less far.
                trial, leaps = fit.mixture, leaps // 4
                continue
            settled = abs(gain) <= max(goal.tol, _SETTLED * found.weights.sum())
            updated = _updated(trial, found, fit.ridge)
            fit = Fit(updated, fit.ridge, fit.iterations + 1, found.log_likelihood, settled)
            if abs(gain) <= goal.tol:
                break
            trial = _leap(sample, trial, found, fit, leaps) if sample and leaps else updated
            advance()
    return fit


def _leap(sample: Rows, before: Mixture, found: Evidence, fit: Fit, steps: int) -> Mixture:
    """EM on the sample, whose sums are corrected by how far they were from those `found` in all rows."""
    error, mixture = (-sample.aggregate(before.evidence, Evidence.merge)).merge(found), fit.mixture
    for _ in range(steps):
        guess = sample.aggregate(mixture.evidence, Evidence.merge).merge(
            error.moved(mixture.means - before.means)
        )
        if (guess.weights < found.weights / 2).any() or not (
            further := _updated(mixture, guess, fit.ridge)
        ).is_sound():
            break
        mixture = further
    return mixture


def _updated(mixture: Mixture, found: Evidence, ridge: Array) -> Mixture:
    """A component that has no share of any row stays where it is."""
    alive = found.weights > 0
    weights = np.where(alive, found.weights, 1.0)
    moves, seconds = found.sums / weights[:, None], found.products / weights[:, None, None]
    # The subtraction rounds by a share of the second moments, so the ridge is added before it.
    covariances = _with_ridge(seconds, ridge) - moves[:, :, None] * moves[:, None, :]
    covariances[~alive] = mixture.covariances[~alive]
    return Mixture(found.weights / found.weights.sum(), mixture.means + moves, covariances)
