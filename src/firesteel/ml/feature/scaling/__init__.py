"""Stages that bring a vector's slots to a common scale."""

from firesteel.ml.feature.scaling.standard import StandardScaler, StandardScalerModel

__all__ = ["StandardScaler", "StandardScalerModel"]
