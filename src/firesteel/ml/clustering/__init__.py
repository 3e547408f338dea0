"""Clusterings and topic models."""

from firesteel.ml.clustering.lda import LDA

__all__ = ["LDA"]
