"""Stages that build, cut and combine vectors."""

from firesteel.ml.feature.vectors.assembler import VectorAssembler

__all__ = ["VectorAssembler"]
