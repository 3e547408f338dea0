"""Features scaled by quantiles, which outliers do not move."""

from collections.abc import Callable
from functools import partial

import numpy as np

from firesteel.algorithms.slot_quantiles import Sample, quantiles
from firesteel.core.arrays import Array
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Schema
from firesteel.core.vectors import Vector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.scaling.base import Scaler, ScalerModel, compressed, inverse, refuse_infinite
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.param.converters import Rule
from firesteel.ml.param.shared import HasRelativeError
from firesteel.ml.stage import OnePass

_SHARE = Rule("above 0 and below 1", lambda share: 0 < share < 1)


class _RobustParams(HasRelativeError):
    lower: Param[float] = param(
        TypeConverters.toFloat, "The quantile at which the range starts.", default=0.25, valid=_SHARE
    )
    upper: Param[float] = param(
        TypeConverters.toFloat, "The quantile at which the range ends.", default=0.75, valid=_SHARE
    )
    withCentering: Param[bool] = param(
        TypeConverters.toBoolean, "Whether to subtract the median.", default=False
    )
    withScaling: Param[bool] = param(
        TypeConverters.toBoolean, "Whether to divide by the range.", default=True
    )


class RobustScalerModel(ScalerModel, _RobustParams):
    """Scales each slot of a vector. A slot whose range was zero in training becomes zero."""

    _statistics, _shown = ("range", "median"), ("withCentering", "withScaling")

    def __init__(self, range: Array, median: Array) -> None:
        super().__init__(range, median)

    @property
    def range(self) -> Vector:
        return compressed(self._values[0])

    @property
    def median(self) -> Vector:
        return compressed(self._values[1])

    def _scaling(self) -> Callable[[Matrix], Matrix]:
        spread, median = self._values
        scale = inverse(spread, 0.0) if self.getWithScaling() else None
        return partial(Matrix.rescaled, centre=median if self.getWithCentering() else None, scale=scale)


class RobustScaler(Scaler[RobustScalerModel], _RobustParams):
    """Learns each slot's exact median, and the range between two quantiles. It passes over NaN."""

    def _check(self, schema: Schema) -> None:
        self._source(schema)
        if self.getLower() >= self.getUpper():
            raise IllegalArgumentException(
                f"lower is {self.getLower()} and upper is {self.getUpper()}. Make lower the smaller."
            )

    def _plan(self, frame: Frame) -> OnePass[Sample, RobustScalerModel]:
        source = frame.schema[self.getInputCol()]
        read = partial(columns.read_vectors, field=source, width=frame.width(source))

        def finish(sample: Sample) -> RobustScalerModel:
            data, shares = frame.dataset([source.name]).map(read), [self.getLower(), 0.5, self.getUpper()]
            low, median, high = found = quantiles(data, sample, shares).T
            refuse_infinite(source, "range of quantiles", found.min(axis=0), found.max(axis=0))
            return RobustScalerModel(np.nan_to_num(high - low), np.nan_to_num(median))

        return OnePass([source.name], Survey(lambda block: Sample.of(read(block)), Sample.merge), finish)
