"""Features scaled by their least and greatest values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from firesteel.algorithms.extremes import Extremes
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field, Schema
from firesteel.core.vectors import Vector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.scaling.base import Scaler, ScalerModel, compressed, inverse, refuse_infinite
from firesteel.ml.param import Param, Params, TypeConverters, param
from firesteel.ml.stage import OnePass

M = TypeVar("M")

_FAR = 1e4  # A centre this many output units from zero would round the result by about 1e-12.
_NARROW = 256  # slots, which are cheap to expand


class _MinMaxParams(Params):
    min: Param[float] = param(
        TypeConverters.toFloat, "What a slot's least value becomes.", default=0.0, after_fit=True
    )
    max: Param[float] = param(
        TypeConverters.toFloat, "What a slot's greatest value becomes.", default=1.0, after_fit=True
    )

    def _bounds(self) -> tuple[float, float]:
        if not -np.inf < (low := self.getMin()) < (high := self.getMax()) < np.inf:
            raise IllegalArgumentException(
                f"min is {low} and max is {self.getMax()}. Both must be finite, and min below max."
            )
        return low, high


class MinMaxScalerModel(ScalerModel, _MinMaxParams):
    """Maps each slot's training range onto min to max. A slot that was constant gets their middle."""

    _statistics, _shown = ("originalMin", "originalMax"), ("min", "max")

    def __init__(self, originalMin: Array, originalMax: Array) -> None:
        super().__init__(originalMin, originalMax)

    @property
    def originalMin(self) -> Vector:
        return compressed(self._values[0])

    @property
    def originalMax(self) -> Vector:
        return compressed(self._values[1])

    def _scaling(self) -> Callable[[Matrix], Matrix]:
        (least, greatest), (low, high) = self._values, self._bounds()
        scale = inverse(greatest - least, 0.0, high - low)
        constant = scale == 0
        centre = np.where(constant, low - (low + high) / 2, least)
        return partial(_stretched, constant, centre, np.where(constant, 1.0, scale), low)


def _stretched(constant: Array, centre: Array, scale: Array, low: float, matrix: Matrix) -> Matrix:
    """`(matrix - centre) * scale + low`, with zero in place of the constant slots."""
    # Folding an earlier scaler or `low` into the centre rounds, which is worth it only to keep wide rows
    # unexpanded. How a block is stored must not decide, or equal values in two blocks would round apart.
    narrow = matrix.width <= _NARROW
    matrix = (matrix.applied() if narrow or matrix.centre is None else matrix).cleared(constant)
    if low and (narrow or (abs(centre * scale) > _FAR).any()):
        matrix = Matrix.from_dense(cells := matrix.rescaled(centre, scale).to_dense())
        cells += low
    else:
        matrix = matrix.rescaled(centre - low / scale, scale)
    return replace(matrix, layout="smaller")


class MinMaxScaler(Scaler[MinMaxScalerModel], _MinMaxParams):
    """Learns the least and the greatest value of each slot. It passes over NaN."""

    def _check(self, schema: Schema) -> None:
        self._source(schema)
        self._bounds()

    def _plan(self, frame: Frame) -> OnePass[Extremes, MinMaxScalerModel]:
        return _from_extremes(frame, frame.schema[self.getInputCol()], MinMaxScalerModel)


class MaxAbsScalerModel(ScalerModel):
    """Divides each slot by its greatest size in training. Zero stays zero."""

    _statistics = ("maxAbs",)

    def __init__(self, maxAbs: Array) -> None:
        super().__init__(maxAbs)

    @property
    def maxAbs(self) -> Vector:
        return compressed(self._values[0])

    def _scaling(self) -> Callable[[Matrix], Matrix]:
        return partial(Matrix.rescaled, centre=None, scale=inverse(self._values[0], 1.0))


class MaxAbsScaler(Scaler[MaxAbsScalerModel]):
    """Learns the greatest absolute value of each slot. It passes over NaN."""

    def _plan(self, frame: Frame) -> OnePass[Extremes, MaxAbsScalerModel]:
        source = frame.schema[self.getInputCol()]
        return _from_extremes(
            frame, source, lambda low, high: MaxAbsScalerModel(np.fmax(abs(low), abs(high)))
        )


def _from_extremes(frame: Frame, source: Field, model: Callable[[Array, Array], M]) -> OnePass[Extremes, M]:
    width = frame.width(source)

    def summarise(block: Block) -> Extremes:
        return Extremes.of(columns.read_vectors(block, source, width))

    def finish(found: Extremes) -> M:
        refuse_infinite(source, "range", found.low, found.high)
        return model(np.nan_to_num(found.low), np.nan_to_num(found.high))

    return OnePass([source.name], Survey(summarise, Extremes.merge), finish)
