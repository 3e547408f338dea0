"""Dropping the slots that hardly vary."""

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.wide_moments import RunningMoments
from firesteel.engine import Frame
from firesteel.ml.feature.selection.learner import Selector
from firesteel.ml.feature.selection.selected import SelectorModel
from firesteel.ml.leakage.kinds import STATISTICS
from firesteel.ml.param import Param, TypeConverters, at_least, param
from firesteel.ml.param.shared import HasFeaturesCol, HasOutputCol
from firesteel.ml.stage import OnePass
from firesteel.ml.stat import surveys


class _VarianceParams(HasFeaturesCol, HasOutputCol):
    varianceThreshold: Param[float] = param(
        TypeConverters.toFloat,
        "A slot is kept if its sample variance is above this.",
        default=0.0,
        valid=at_least(0),
    )


class VarianceThresholdSelectorModel(SelectorModel, _VarianceParams):
    """Keeps the slots that varied enough in training."""


class VarianceThresholdSelector(Selector[Moments, VarianceThresholdSelectorModel], _VarianceParams):
    """Selects slots by their variance. By default, it drops the constant ones."""

    _leak_kind = STATISTICS

    def _investigate(self, frame: Frame) -> OnePass[RunningMoments, Moments]:
        source = frame.schema[self.getFeaturesCol()]
        return surveys.moments(source, frame.width(source))

    def _choose(self, findings: Moments) -> VarianceThresholdSelectorModel:
        variances = findings.squares / max(findings.weight - 1, 1)
        # A variance that equals the threshold may have been rounded up.
        return VarianceThresholdSelectorModel._keeping(
            np.flatnonzero(variances > self.getVarianceThreshold() * (1 + 1e-12))
        )
