"""Clusterings and topic models."""

from firesteel.ml.clustering.lda import LDA
from firesteel.ml.clustering.lda_model import DistributedLDAModel, LDAModel, LocalLDAModel

__all__ = ["LDA", "DistributedLDAModel", "LDAModel", "LocalLDAModel"]
