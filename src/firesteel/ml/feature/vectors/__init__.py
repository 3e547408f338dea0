"""Stages that build, cut and combine vectors."""

from firesteel.ml.feature.vectors.arithmetic import DCT, ElementwiseProduct, PolynomialExpansion
from firesteel.ml.feature.vectors.assembler import VectorAssembler
from firesteel.ml.feature.vectors.indexer import VectorIndexer, VectorIndexerModel
from firesteel.ml.feature.vectors.interaction import Interaction
from firesteel.ml.feature.vectors.names import slotNames
from firesteel.ml.feature.vectors.size_hint import VectorSizeHint
from firesteel.ml.feature.vectors.slicer import VectorSlicer

__all__ = [
    "DCT",
    "ElementwiseProduct",
    "Interaction",
    "PolynomialExpansion",
    "VectorAssembler",
    "VectorIndexer",
    "VectorIndexerModel",
    "VectorSizeHint",
    "VectorSlicer",
    "slotNames",
]
