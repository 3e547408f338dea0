"""Stages that build, cut and combine vectors."""

from firesteel.ml.feature.vectors.assembler import VectorAssembler
from firesteel.ml.feature.vectors.interaction import Interaction
from firesteel.ml.feature.vectors.size_hint import VectorSizeHint
from firesteel.ml.feature.vectors.slicer import VectorSlicer

__all__ = ["Interaction", "VectorAssembler", "VectorSizeHint", "VectorSlicer"]
