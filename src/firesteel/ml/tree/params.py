"""The parameters of trees and forests."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from firesteel.algorithms.trees.cells import Cells
from firesteel.core.block import Block
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field
from firesteel.ml import columns
from firesteel.ml.param import Param, Rule, TypeConverters, at_least, between, one_of, param
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.param.shared import (
    NO_EFFECT,
    HasCheckpointInterval,
    HasMaxIter,
    HasSeed,
    HasStepSize,
    HasValidationIndicatorCol,
)
from firesteel.ml.predictor import ClassifierParams, PredictorParams

STRATEGIES = ["auto", "all", "onethird", "sqrt", "log2"]
_SHARE = Rule("above 0 and at most 1", lambda share: 0 < share <= 1)


def features_per_node(strategy: str, width: int) -> int:
    """For any valid strategy but `auto`."""
    named = {"all": width, "onethird": width / 3, "sqrt": math.sqrt(width), "log2": math.log2(width)}
    if strategy in named:
        return max(math.ceil(named[strategy]), 1)
    return min(int(strategy), width) if strategy.isdecimal() else math.ceil(float(strategy) * width)


def _is_strategy(text: str) -> bool:
    if text.isdecimal():
        return len(text) < 20 and int(text) > 0
    is_number = re.fullmatch(r"(\d++\.?\d*|\.\d+)([eE][-+]?\d+)?", text)
    return 0 < float(text) <= 1 if is_number else text.lower() in STRATEGIES


def _read_features(block: Block, field: Field, width: int | None, missing: bool) -> Matrix:
    matrix = columns.read_vectors(block, field, width)
    if not (found := matrix.first_not_finite()):
        return matrix
    slot, value = found
    if math.isnan(value) and missing:
        cells = Cells.of(matrix)
        if len(infinite := cells.slots_where(np.isinf)):
            column = matrix.select(infinite[:1]).to_dense()
            slot, value = infinite[0], column[np.isinf(column)][0]
        elif len(spoilt := np.flatnonzero(~np.isfinite(cells.absent()))):
            columns.refuse_slot(field, spoilt[0], value, "A scaler made every row so. Trees need no scaler.")
        else:
            return matrix
    option = "set this stage's handleInvalid to 'keep', " * math.isnan(value)
    columns.refuse_slot(field, slot, value, f"Fill such values with Imputer, {option}or drop those rows.")


class TreeParams(PredictorParams, HasSeed, HasCheckpointInterval):
    leafCol: Param[str] = param(
        TypeConverters.toString,
        "The column of the leaf that a row reaches in each tree, counted from the left.",
        default="",
        after_fit=True,
    )
    maxDepth: Param[int] = param(
        TypeConverters.toInt, "The most splits between the root and a leaf.", default=5, valid=between(0, 30)
    )
    maxBins: Param[int] = param(
        TypeConverters.toInt,
        "The most bins that a numeric feature is cut into.",
        default=32,
        valid=at_least(2),
    )
    minInstancesPerNode: Param[int] = param(
        TypeConverters.toInt,
        "The fewest rows that a split may leave on a side.",
        default=1,
        valid=at_least(1),
    )
    minWeightFractionPerNode: Param[float] = param(
        TypeConverters.toFloat,
        "The least share of the total weight that a split may leave on a side.",
        default=0.0,
        valid=Rule("at least 0 and below 0.5", lambda share: 0 <= share < 0.5),
    )
    minInfoGain: Param[float] = param(
        TypeConverters.toFloat,
        "The least that a split must lower the impurity.",
        default=0.0,
        valid=at_least(0),
    )
    maxMemoryInMB: Param[int] = param(
        TypeConverters.toInt,
        "The most memory for one pass's histograms, when the rows do not fit one task.",
        default=256,
        valid=at_least(0),
    )
    cacheNodeIds: Param[bool] = param(TypeConverters.toBoolean, NO_EFFECT, default=False)
    checkpointInterval: Param[int] = HasCheckpointInterval.checkpointInterval.but(default=10)
    handleInvalid: Param[str] = param(
        TypeConverters.toString,
        "With 'keep', a NaN feature is a missing value, and each split learns which side it goes to.",
        default="error",
        valid=one_of("error", "keep"),
        after_fit=True,
        since=ADDITION,
    )

    def _vector_reader(self) -> Callable[[Block, Field, int | None], Matrix]:
        return partial(_read_features, missing=self.getHandleInvalid() == "keep")


class TreeClassifierParams(TreeParams, ClassifierParams):
    supportedImpurities: ClassVar[list[str]] = ["entropy", "gini"]

    impurity: Param[str] = param(
        TypeConverters.toString,
        "What splits minimise.",
        default="gini",
        valid=one_of(*supportedImpurities, any_case=True),
    )
    pruneTree: Param[bool] = param(
        TypeConverters.toBoolean,
        "Whether to merge sibling leaves that predict the same class, which blurs their probabilities.",
        default=False,
        since="4.3",
    )


class TreeRegressorParams(TreeParams):
    supportedImpurities: ClassVar[list[str]] = ["variance"]

    impurity: Param[str] = param(
        TypeConverters.toString,
        "What splits minimise.",
        default="variance",
        valid=one_of(*supportedImpurities, any_case=True),
    )


class EnsembleParams(TreeParams):
    supportedFeatureSubsetStrategies: ClassVar[list[str]] = STRATEGIES

    subsamplingRate: Param[float] = param(
        TypeConverters.toFloat,
        "The share of the rows that each tree draws.",
        default=1.0,
        valid=_SHARE,
    )
    featureSubsetStrategy: Param[str] = param(
        TypeConverters.toString,
        "How many features each node may choose from.",
        default="auto",
        valid=Rule(
            f"one of {', '.join(map(repr, STRATEGIES))}, a count, or a share such as '0.5'", _is_strategy
        ),
    )


class ForestParams(EnsembleParams):
    numTrees: Param[int] = param(TypeConverters.toInt, "The number of trees.", default=20, valid=at_least(1))
    bootstrap: Param[bool] = param(
        TypeConverters.toBoolean, "Whether a tree may draw a row more than once.", default=True
    )


class BoostingParams(EnsembleParams, TreeRegressorParams, HasMaxIter, HasStepSize, HasValidationIndicatorCol):
    """Boosted trees are regression trees, in a classifier too."""

    featureSubsetStrategy: Param[str] = EnsembleParams.featureSubsetStrategy.but(default="all")
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=20, valid=at_least(1), doc="The most trees to grow.")
    stepSize: Param[float] = HasStepSize.stepSize.but(
        default=0.1, valid=_SHARE, doc="The weight of each tree after the first."
    )
    validationTol: Param[float] = param(
        TypeConverters.toFloat,
        "The least share by which a tree must lower the validation loss, for boosting to go on.",
        default=0.01,
        valid=at_least(0),
    )


def _loss_type(losses: list[str]) -> Param[str]:
    return param(
        TypeConverters.toString,
        "The loss to minimise.",
        default=losses[0],
        valid=one_of(*losses, any_case=True),
    )


class GBTClassifierParams(BoostingParams, ClassifierParams):
    supportedLossTypes: ClassVar[list[str]] = ["logistic"]

    lossType: Param[str] = _loss_type(supportedLossTypes)


class GBTRegressorParams(BoostingParams):
    supportedLossTypes: ClassVar[list[str]] = ["squared", "absolute"]

    lossType: Param[str] = _loss_type(supportedLossTypes)
