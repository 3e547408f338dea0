"""Stages that turn categories into numbers."""

from firesteel.ml.feature.categories.one_hot import OneHotEncoder, OneHotEncoderModel
from firesteel.ml.feature.categories.string_indexer import IndexToString, StringIndexer, StringIndexerModel

__all__ = ["IndexToString", "OneHotEncoder", "OneHotEncoderModel", "StringIndexer", "StringIndexerModel"]
