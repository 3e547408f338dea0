"""Stages that turn numbers into buckets."""

from firesteel.ml.feature.binning.binarizer import Binarizer
from firesteel.ml.feature.binning.bucketizer import Bucketizer
from firesteel.ml.feature.binning.discretizer import QuantileDiscretizer

__all__ = ["Binarizer", "Bucketizer", "QuantileDiscretizer"]
