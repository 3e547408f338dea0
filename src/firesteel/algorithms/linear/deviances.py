"""The loss of a generalised linear model: half its deviance, up to a constant."""

import math
from dataclasses import dataclass

import numpy as np

from firesteel.algorithms.linear.families import PowerLink, Response, ShareLink, Tweedie
from firesteel.algorithms.linear.losses import Binomial, Derivatives
from firesteel.algorithms.linear.series import exp
from firesteel.core.arrays import Array
from firesteel.core.jit import kernel


@dataclass(frozen=True)
class Deviance:
    """`labels` may have the offsets as a second row. The one note is the sum of the working weights.

    The curvature is the true one, or zero if that is negative, except where the expected one steps better.
    """

    response: Response
    softness: float = 0.0  # of the edge, for `_counts`

    def __call__(self, scores: Array, labels: Array, weights: Array | None) -> Derivatives:
        family, link = self.response.family, self.response.link
        if labels.ndim == 2:
            labels, offsets = labels
            scores += offsets
        if link == ShareLink("logit"):
            found = Binomial()(scores, labels, weights)
            return found._replace(notes=found.curvatures.sum(axis=1))
        if isinstance(link, ShareLink):
            parts = _shares(link, scores[0], labels)
        elif self.softness:
            parts = _counts(scores[0], labels, self.softness)
        elif isinstance(family, Tweedie) and link.power:
            parts = _powers(family.power, link, scores[0], labels)
        else:
            assert isinstance(family, Tweedie)
            weighted, out = weights is not None, np.empty((3, len(labels)))
            _logarithmic(scores[0], labels, weighted, weights if weighted else labels, family.power, *out)
            return Derivatives(float(out[0].sum()), scores, out[1:2], notes=out[2:].sum(axis=1))
        if parts is None:
            return Derivatives(math.inf, 0 * scores, 0 * scores, notes=np.zeros(1))
        losses, slopes, curvatures, expected = (
            parts if weights is None else (each * weights for each in parts)
        )
        return Derivatives(
            float(losses.sum()), slopes[None], curvatures[None], notes=expected.sum(keepdims=True)
        )


def _shares(link: ShareLink, scores: Array, labels: Array) -> tuple[Array, ...] | None:
    wins, fails, slopes = link.logs(scores)
    up, down = np.exp(slopes - wins), np.exp(slopes - fails)
    return (labels - 1) * fails - labels * wins, (1 - labels) * down - labels * up, *[up * down] * 2


def _counts(means: Array, labels: Array, softness: float) -> tuple[Array, ...] | None:
    """Poisson's, with the identity link. A count of 0 pulls its mean to the edge, where a solver would jam.

    So the edge is a steep parabola for those rows, which holds them while the others move on.
    """
    if not ((means > 0) | (labels == 0)).all():
        return None
    inside, beyond = np.where(labels > 0, means, 1.0), np.minimum(means, 0.0)
    losses = means - labels * np.log(inside) + beyond**2 / (2 * softness)
    expected = 1 / np.maximum(means, softness)
    curvatures = np.where(labels > 0, labels / inside**2, np.where(means > 0, 0.01 * expected, expected))
    return losses, 1 - labels / inside + beyond / softness, curvatures, expected


def _powers(p: float, link: PowerLink, scores: Array, labels: Array) -> tuple[Array, ...] | None:
    """None if a score stands for no mean that the family allows."""
    with np.errstate(all="ignore"):
        means = link.mean(scores)
        if p and not ((means > 0) & ((scores > 0) | (labels == 0))).all():
            return None
        lesser = means ** (1 - p)
        greater, lesser = lesser * means, lesser * labels
        first, second = (
            part / k if k else part * np.log(means) for part, k in ((greater, 2 - p), (lesser, 1 - p))
        )
        rates = 1 / (link.power * scores)  # of the mean's logarithm
        curvatures = expected = greater * rates**2
        if p >= 2 and (bend := 1 - p - link.power):
            curvatures = np.maximum(expected + bend * (greater - lesser) * rates**2, 0.0)
        parts = first - second, (greater - lesser) * rates, curvatures, expected
    return parts if np.isfinite(parts[0].sum() + parts[2].sum()) else None


@kernel(fastmath={"contract"})
def _logarithmic(
    scores: Array,
    labels: Array,
    weighted: bool,
    weights: Array,
    p: float,
    losses: Array,
    curvatures: Array,
    expected: Array,
) -> None:
    """For the log link and a variance of power `p`. Replaces each score by its slope."""
    high, low = 2 - p, 1 - p
    by_high, by_low = 1 / high if high else 0.0, 1 / low if low else 0.0
    high_share, low_share = (high, -low) if p else (1.0, 0.0)
    for i in range(len(scores)):
        weight, score = weights[i] if weighted else 1.0, scores[i]
        greater, lesser = weight * exp(high * score), weight * labels[i] * exp(low * score)
        losses[i] = greater * (by_high if high else score) - lesser * (by_low if low else score)
        scores[i], expected[i] = greater - lesser, greater
        curvatures[i] = max(high_share * greater + low_share * lesser, 0.0)
