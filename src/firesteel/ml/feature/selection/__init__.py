"""Stages that keep a vector's most useful slots or directions."""

from firesteel.ml.feature.selection.pca import PCA, PCAModel
from firesteel.ml.feature.selection.svd import SVD, SVDModel
from firesteel.ml.feature.selection.univariate import (
    ChiSqSelector,
    ChiSqSelectorModel,
    UnivariateFeatureSelector,
    UnivariateFeatureSelectorModel,
)
from firesteel.ml.feature.selection.variance import VarianceThresholdSelector, VarianceThresholdSelectorModel

__all__ = [
    "PCA",
    "SVD",
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "PCAModel",
    "SVDModel",
    "UnivariateFeatureSelector",
    "UnivariateFeatureSelectorModel",
    "VarianceThresholdSelector",
    "VarianceThresholdSelectorModel",
]
