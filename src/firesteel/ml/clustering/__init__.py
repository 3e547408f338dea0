"""Clusterings and topic models."""

from firesteel.ml.clustering.bisecting import BisectingKMeans, BisectingKMeansModel
from firesteel.ml.clustering.kmeans import KMeans, KMeansModel
from firesteel.ml.clustering.lda import LDA
from firesteel.ml.clustering.lda_model import DistributedLDAModel, LDAModel, LocalLDAModel
from firesteel.ml.clustering.mixture import GaussianMixture, GaussianMixtureModel
from firesteel.ml.clustering.power_iteration import PowerIterationClustering
from firesteel.ml.clustering.summary import (
    BisectingKMeansSummary,
    ClusteringSummary,
    GaussianMixtureSummary,
    KMeansSummary,
)

__all__ = [
    "LDA",
    "BisectingKMeans",
    "BisectingKMeansModel",
    "BisectingKMeansSummary",
    "ClusteringSummary",
    "DistributedLDAModel",
    "GaussianMixture",
    "GaussianMixtureModel",
    "GaussianMixtureSummary",
    "KMeans",
    "KMeansModel",
    "KMeansSummary",
    "LDAModel",
    "LocalLDAModel",
    "PowerIterationClustering",
]
