"""Stages that bring a vector's slots to a common scale."""

from firesteel.ml.feature.scaling.normalizer import Normalizer
from firesteel.ml.feature.scaling.ranges import (
    MaxAbsScaler,
    MaxAbsScalerModel,
    MinMaxScaler,
    MinMaxScalerModel,
)
from firesteel.ml.feature.scaling.robust import RobustScaler, RobustScalerModel
from firesteel.ml.feature.scaling.standard import StandardScaler, StandardScalerModel

__all__ = [
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "Normalizer",
    "RobustScaler",
    "RobustScalerModel",
    "StandardScaler",
    "StandardScalerModel",
]
