"""Keeping the slots that a test finds related to the label."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from firesteel.algorithms.statistics.chi_square import ChiSquare
from firesteel.algorithms.statistics.f_tests import Anova, Regression
from firesteel.algorithms.statistics.significance import RULES, Significance
from firesteel.core.errors import IllegalArgumentException
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.feature.selection.learner import Selector
from firesteel.ml.feature.selection.selected import SelectorModel
from firesteel.ml.leakage.kinds import SELECTOR
from firesteel.ml.param import Param, TypeConverters, at_least, between, one_of, param
from firesteel.ml.param.shared import HasFeaturesCol, HasLabelCol, HasOutputCol
from firesteel.ml.stage import OnePass
from firesteel.ml.stat import surveys

_DEFAULTS = {"numTopFeatures": 50, "percentile": 0.1, "fpr": 0.05, "fdr": 0.05, "fwe": 0.05}


def _rule() -> Param[str]:
    doc = "The rule that chooses slots by their p-values."
    return param(TypeConverters.toString, doc, default="numTopFeatures", valid=one_of(*RULES))


def _share(rule: str, doc: str) -> Param[float]:
    return param(TypeConverters.toFloat, doc, default=_DEFAULTS[rule], valid=between(0, 1))


def _chi_square(frame: Frame, features_col: str, label_col: str) -> OnePass[Any, Significance]:
    return surveys.then(surveys.chi_square(frame, features_col, label_col), ChiSquare.significance)


class _ChiSqParams(HasFeaturesCol, HasOutputCol, HasLabelCol):
    selectorType: Param[str] = _rule()
    numTopFeatures: Param[int] = param(
        TypeConverters.toInt,
        "How many slots to keep.",
        default=_DEFAULTS["numTopFeatures"],
        valid=at_least(1),
    )
    percentile: Param[float] = _share("percentile", "The share of the slots to keep.")
    fpr: Param[float] = _share("fpr", "The p-value below which a slot is kept.")
    fdr: Param[float] = _share("fdr", "The bound on the expected share of kept slots that are unrelated.")
    fwe: Param[float] = _share("fwe", "The bound on the chance of keeping any unrelated slot.")


class ChiSqSelectorModel(SelectorModel, _ChiSqParams):
    """Keeps the slots that the chi-squared test chose."""

    _unknown_kind = "nominal"


class ChiSqSelector(Selector[Significance, ChiSqSelectorModel], _ChiSqParams):
    """Selects categorical slots by a chi-squared test. `selectorType` names the parameter that decides."""

    _leak_kind = SELECTOR

    def _investigate(self, frame: Frame) -> OnePass[Any, Significance]:
        return _chi_square(frame, self.getFeaturesCol(), self.getLabelCol())

    def _choose(self, findings: Significance) -> ChiSqSelectorModel:
        rule = self.getSelectorType()
        return ChiSqSelectorModel._keeping(np.sort(findings.choose(rule, self.getOrDefault(rule))))


class _UnivariateParams(HasFeaturesCol, HasOutputCol, HasLabelCol):
    featureType: Param[str] = param(
        TypeConverters.toString, "What the slots hold.", valid=one_of("categorical", "continuous")
    )
    labelType: Param[str] = param(
        TypeConverters.toString, "What the label holds.", valid=one_of("categorical", "continuous")
    )
    selectionMode: Param[str] = _rule()
    selectionThreshold: Param[float] = param(
        TypeConverters.toFloat,
        "The rule's count, share or error rate. Unset, it is 50 slots, a share of 0.1 or a rate of 0.05.",
    )


class UnivariateFeatureSelectorModel(SelectorModel, _UnivariateParams):
    """Keeps the slots that the test chose."""


class UnivariateFeatureSelector(Selector[Significance, UnivariateFeatureSelectorModel], _UnivariateParams):
    """Selects slots by a chi-squared test, ANOVA or a regression F-test, as the two types decide."""

    _leak_kind = SELECTOR

    def _threshold(self) -> float:
        given = self._optional(self.selectionThreshold)
        return _DEFAULTS[self.getSelectionMode()] if given is None else given

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        if (self.getFeatureType(), self.getLabelType()) == ("categorical", "continuous"):
            raise IllegalArgumentException(
                "there is no test for featureType 'categorical' with labelType 'continuous'. "
                "One-hot encode the features and call them continuous, or bin the label."
            )
        rule, threshold = self.getSelectionMode(), self._threshold()
        counts = rule == "numTopFeatures"
        if not (threshold >= 1 and threshold % 1 == 0 if counts else 0 <= threshold <= 1):
            needed = "a whole number above 0" if counts else "from 0 to 1"
            raise IllegalArgumentException(
                f"selectionThreshold is {threshold}. For {rule}, it must be {needed}."
            )

    def _question(self) -> Hashable:
        return super()._question(), self.getFeatureType(), self.getLabelType()

    def _investigate(self, frame: Frame) -> OnePass[Any, Significance]:
        names = self.getFeaturesCol(), self.getLabelCol()
        if self.getFeatureType() == "categorical":
            return _chi_square(frame, *names)
        return surveys.f_tests(frame, *names, Anova if self.getLabelType() == "categorical" else Regression)

    def _choose(self, findings: Significance) -> UnivariateFeatureSelectorModel:
        return UnivariateFeatureSelectorModel._keeping(
            findings.choose(self.getSelectionMode(), self._threshold())
        )
