"""Stages that place similar rows or words near each other."""

from firesteel.ml.feature.neighbours.min_hash import MinHashLSH, MinHashLSHModel
from firesteel.ml.feature.neighbours.projection import (
    BucketedRandomProjectionLSH,
    BucketedRandomProjectionLSHModel,
)
from firesteel.ml.feature.neighbours.word2vec import Word2Vec
from firesteel.ml.feature.neighbours.word2vec_model import Word2VecModel

__all__ = [
    "BucketedRandomProjectionLSH",
    "BucketedRandomProjectionLSHModel",
    "MinHashLSH",
    "MinHashLSHModel",
    "Word2Vec",
    "Word2VecModel",
]
