"""Features to unit spread and, on request, zero mean."""

from collections.abc import Callable
from functools import partial

from firesteel.algorithms.wide_moments import RunningMoments
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.core.vectors import DenseVector
from firesteel.engine import Frame
from firesteel.ml.feature.scaling.base import Scaler, ScalerModel, inverse
from firesteel.ml.param import Param, Params, TypeConverters, param
from firesteel.ml.stage import OnePass
from firesteel.ml.stat import surveys


class _StandardScalerParams(Params):
    withMean: Param[bool] = param(TypeConverters.toBoolean, "Whether to subtract the mean.", default=False)
    withStd: Param[bool] = param(
        TypeConverters.toBoolean, "Whether to divide by the standard deviation.", default=True
    )


class StandardScalerModel(ScalerModel, _StandardScalerParams):
    """Scales each slot of a vector. A slot that was constant in training becomes zero."""

    _statistics, _shown = ("std", "mean"), ("withMean", "withStd")

    def __init__(self, std: Array, mean: Array) -> None:
        super().__init__(std, mean)

    @property
    def std(self) -> DenseVector:
        return DenseVector(self._values[0].copy())

    @property
    def mean(self) -> DenseVector:
        return DenseVector(self._values[1].copy())

    def _scaling(self) -> Callable[[Matrix], Matrix]:
        std, mean = self._values
        scale = inverse(std, 0.0) if self.getWithStd() else None
        return partial(Matrix.rescaled, centre=mean if self.getWithMean() else None, scale=scale)


class StandardScaler(Scaler[StandardScalerModel], _StandardScalerParams):
    """Learns the mean and the sample standard deviation of each slot."""

    def _plan(self, frame: Frame) -> OnePass[RunningMoments, StandardScalerModel]:
        source = frame.schema[self.getInputCol()]
        moments = surveys.moments(source, frame.width(source))
        return surveys.then(moments, lambda found: StandardScalerModel(found.std, found.mean))
