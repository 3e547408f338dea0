"""A normal distribution over vectors."""

from firesteel.core.matrices import Matrix
from firesteel.core.vectors import Vector


class MultivariateGaussian:
    """Its mean and its covariance matrix."""

    def __init__(self, mean: Vector, cov: Matrix) -> None:
        self.mean, self.cov = mean, cov
