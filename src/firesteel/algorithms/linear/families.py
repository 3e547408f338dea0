"""The families and links of generalised linear models, as functions of arrays."""

import math
from dataclasses import dataclass

import numpy as np

from firesteel.core.arrays import Array

_EDGE = 1e-16  # how near a mean may come to the end of its range, as in Spark
_LARGEST = np.finfo(np.float64).max


@dataclass(frozen=True)
class PowerLink:
    """The score is a power of the mean or, for power 0, its logarithm."""

    power: float

    def score(self, means: Array) -> Array:
        return means**self.power if self.power else np.log(means)

    def mean(self, scores: Array) -> Array:
        return scores ** (1 / self.power) if self.power else np.exp(scores)

    def derivative(self, means: Array) -> Array:
        """Of the score, by the mean."""
        return self.power * means ** (self.power - 1) if self.power else 1 / means


@dataclass(frozen=True)
class ShareLink:
    """The mean is a distribution function of the score."""

    name: str  # logit, probit or cloglog

    def score(self, means: Array) -> Array:
        from scipy.special import logit, ndtri

        if self.name == "cloglog":
            return np.log(-np.log1p(-means))
        return logit(means) if self.name == "logit" else ndtri(means)

    def mean(self, scores: Array) -> Array:
        if self.name == "probit":
            from scipy.special import ndtr

            return ndtr(scores)
        return 1 / (1 + np.exp(-scores)) if self.name == "logit" else -np.expm1(-np.exp(scores))

    def derivative(self, means: Array) -> Array:
        if self.name == "logit":
            return 1 / (means * (1 - means))
        return np.exp(-self.logs(self.score(means))[2])

    def logs(self, scores: Array) -> tuple[Array, Array, Array]:
        """Of the mean, its complement and its slope, for probit and cloglog. The tails keep their digits."""
        from scipy.special import log_ndtr

        if self.name == "probit":
            return log_ndtr(scores), log_ndtr(-scores), -(scores**2 + math.log(2 * math.pi)) / 2
        hazards = np.exp(scores := np.clip(scores, -700, 30))
        return np.log(-np.expm1(-hazards)), -hazards, scores - hazards


@dataclass(frozen=True)
class Tweedie:
    """The variance is a power of the mean: 0 for Gaussian, 1 for Poisson and 2 for gamma."""

    power: float

    @property
    def name(self) -> str:
        return {0.0: "gaussian", 1.0: "poisson", 2.0: "gamma"}.get(self.power, "tweedie")

    @property
    def range(self) -> str:
        return "finite" if self.power == 0 else "0 or more" if self.power < 2 else "above 0"

    def allows(self, labels: Array) -> Array:
        return np.isfinite(labels) if self.power == 0 else labels >= 0 if self.power < 2 else labels > 0

    def project(self, means: Array) -> Array:
        return np.clip(means, _EDGE if self.power else -_LARGEST, _LARGEST)

    def variance(self, means: Array) -> Array:
        return means**self.power

    def deviance(self, labels: Array, means: Array) -> Array:
        p = self.power
        if p == 0:
            return (labels - means) ** 2
        # By way of the ratio, whose small logarithm keeps the digits of a close fit.
        logs = np.log(np.where(labels > 0, labels / means, 1.0))
        first, second = (np.expm1(k * logs) / k if k else logs for k in (1 - p, 2 - p))
        if p < 2:
            second = np.where(labels > 0, second, -1 / (2 - p))
        return 2 * means ** (2 - p) * (labels / means * first - second)

    def log_likelihood(self, labels: Array, means: Array, weights: Array, dispersion: float) -> Array:
        """Of each row, for the three named families. As in Spark, Poisson rounds its labels down."""
        from scipy.special import gammaln, xlogy

        if self.power == 0:
            return (np.log(weights / (2 * math.pi * dispersion)) - 1) / 2  # Its squares average to this 1.
        if self.power == 1:
            counts = np.floor(labels)
            return weights * (xlogy(counts, means) - means - gammaln(counts + 1))
        ratios, shape = labels / (means * dispersion), np.divide(1, dispersion)
        return weights * (shape * np.log(ratios) - ratios - gammaln(shape) - np.log(labels))


@dataclass(frozen=True)
class Shares:
    """The binomial family: a label is a share of successes, and its weight is the number of trials."""

    name = "binomial"
    range = "from 0 to 1"

    def allows(self, labels: Array) -> Array:
        return (labels >= 0) & (labels <= 1)

    def project(self, means: Array) -> Array:
        return np.clip(means, _EDGE, 1 - _EDGE)

    def variance(self, means: Array) -> Array:
        return means * (1 - means)

    def deviance(self, labels: Array, means: Array) -> Array:
        from scipy.special import rel_entr

        return 2 * (rel_entr(labels, means) + rel_entr(1 - labels, 1 - means))

    def log_likelihood(self, labels: Array, means: Array, weights: Array, dispersion: float) -> Array:
        from scipy.special import gammaln

        trials, wins = np.floor(weights + 0.5), np.floor(labels * weights + 0.5)
        ways = gammaln(trials + 1) - gammaln(wins + 1) - gammaln(trials - wins + 1)
        return ways + wins * np.log(means) + (trials - wins) * np.log1p(-means)


LINKS: dict[str, PowerLink | ShareLink] = {
    **{
        name: PowerLink(power)
        for name, power in {"identity": 1.0, "log": 0.0, "inverse": -1.0, "sqrt": 0.5}.items()
    },
    **{name: ShareLink(name) for name in ("logit", "probit", "cloglog")},
}


@dataclass(frozen=True)
class Response:
    """How a label follows from a score."""

    family: Tweedie | Shares
    link: PowerLink | ShareLink

    @property
    def is_least_squares(self) -> bool:
        return self == Response(Tweedie(0.0), PowerLink(1.0))

    def means(self, scores: Array) -> Array:
        """Within the family's range."""
        with np.errstate(all="ignore"):
            means = self.link.mean(scores)
            if isinstance(self.link, PowerLink) and self.link.power:  # A score may have no such root.
                means = np.where(np.isnan(means), self.link.mean(np.maximum(scores, 0.0)), means)
        return self.family.project(means)

    def working_weights(self, means: Array) -> Array:
        """The Fisher information of each score."""
        return 1 / (self.link.derivative(means) ** 2 * self.family.variance(means))
