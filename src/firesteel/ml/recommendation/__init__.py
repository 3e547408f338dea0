"""Collaborative filtering."""

from firesteel.ml.recommendation.als import ALS
from firesteel.ml.recommendation.model import ALSModel

__all__ = ["ALS", "ALSModel"]
