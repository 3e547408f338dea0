"""Collaborative filtering."""

from firesteel.ml.recommendation.als import ALS

__all__ = ["ALS"]
