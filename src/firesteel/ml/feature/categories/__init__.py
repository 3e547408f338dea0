"""Stages that turn categories into numbers."""

from firesteel.ml.feature.categories.cyclical import CyclicalEncoder
from firesteel.ml.feature.categories.frequency import FrequencyEncoder, FrequencyEncoderModel
from firesteel.ml.feature.categories.index_to_string import IndexToString
from firesteel.ml.feature.categories.one_hot import OneHotEncoder, OneHotEncoderModel
from firesteel.ml.feature.categories.rare import RareCategoryGrouper, RareCategoryGrouperModel
from firesteel.ml.feature.categories.string_indexer import StringIndexer, StringIndexerModel
from firesteel.ml.feature.categories.target import TargetEncoder
from firesteel.ml.feature.categories.target_model import TargetEncoderModel

__all__ = [
    "CyclicalEncoder",
    "FrequencyEncoder",
    "FrequencyEncoderModel",
    "IndexToString",
    "OneHotEncoder",
    "OneHotEncoderModel",
    "RareCategoryGrouper",
    "RareCategoryGrouperModel",
    "StringIndexer",
    "StringIndexerModel",
    "TargetEncoder",
    "TargetEncoderModel",
]
