"""The public stages, with the names and parameters of `pyspark.ml`."""

import importlib
from typing import Any

from firesteel.ml.base import Estimator, Model, Transformer
from firesteel.ml.pipeline import Pipeline, PipelineModel
from firesteel.ml.predictor import PredictionModel, Predictor
from firesteel.ml.unary import UnaryTransformer
from firesteel.ml.util.classes import STAGE_MODULES

__all__ = [
    "Estimator",
    "Model",
    "Pipeline",
    "PipelineModel",
    "PredictionModel",
    "Predictor",
    "Transformer",
    "UnaryTransformer",
]


def __getattr__(name: str) -> Any:
    """As in PySpark, `ml.feature` works without an import of its own."""
    if name in (*STAGE_MODULES, "common", "functions", "linalg", "stat"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
