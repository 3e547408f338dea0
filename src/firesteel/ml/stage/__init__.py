"""The bases of Firesteel's own stages, which work on a `Frame` and so on every engine."""

from firesteel.ml.stage.base import FrameTransformer, Metric, RowModel, RowTransformer, Stage
from firesteel.ml.stage.learner import Learner, M, Trained
from firesteel.ml.stage.one_pass import OnePass, OnePassLearner, train_together

__all__ = [
    "FrameTransformer",
    "Learner",
    "M",
    "Metric",
    "OnePass",
    "OnePassLearner",
    "RowModel",
    "RowTransformer",
    "Stage",
    "Trained",
    "train_together",
]
