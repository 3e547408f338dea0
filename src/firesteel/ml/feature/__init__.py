"""Stages that turn columns into features."""

from firesteel.ml.feature.binning.binarizer import Binarizer
from firesteel.ml.feature.binning.bucketizer import Bucketizer
from firesteel.ml.feature.binning.discretizer import QuantileDiscretizer
from firesteel.ml.feature.categories.cyclical import CyclicalEncoder
from firesteel.ml.feature.categories.frequency import FrequencyEncoder, FrequencyEncoderModel
from firesteel.ml.feature.categories.index_to_string import IndexToString
from firesteel.ml.feature.categories.one_hot import OneHotEncoder, OneHotEncoderModel
from firesteel.ml.feature.categories.rare import RareCategoryGrouper, RareCategoryGrouperModel
from firesteel.ml.feature.categories.string_indexer import StringIndexer, StringIndexerModel
from firesteel.ml.feature.categories.target import TargetEncoder
from firesteel.ml.feature.categories.target_model import TargetEncoderModel
from firesteel.ml.feature.imputer import Imputer, ImputerModel
from firesteel.ml.feature.neighbours.min_hash import MinHashLSH, MinHashLSHModel
from firesteel.ml.feature.neighbours.projection import (
    BucketedRandomProjectionLSH,
    BucketedRandomProjectionLSHModel,
)
from firesteel.ml.feature.neighbours.word2vec import Word2Vec
from firesteel.ml.feature.neighbours.word2vec_model import Word2VecModel
from firesteel.ml.feature.recipes.column_model import ColumnTransformerModel
from firesteel.ml.feature.recipes.column_transformer import ColumnTransformer
from firesteel.ml.feature.recipes.groups import ColumnSelector
from firesteel.ml.feature.recipes.rformula import RFormula, RFormulaModel
from firesteel.ml.feature.scaling.normalizer import Normalizer
from firesteel.ml.feature.scaling.ranges import (
    MaxAbsScaler,
    MaxAbsScalerModel,
    MinMaxScaler,
    MinMaxScalerModel,
)
from firesteel.ml.feature.scaling.robust import RobustScaler, RobustScalerModel
from firesteel.ml.feature.scaling.standard import StandardScaler, StandardScalerModel
from firesteel.ml.feature.selection.pca import PCA, PCAModel
from firesteel.ml.feature.selection.svd import SVD, SVDModel
from firesteel.ml.feature.selection.univariate import (
    ChiSqSelector,
    ChiSqSelectorModel,
    UnivariateFeatureSelector,
    UnivariateFeatureSelectorModel,
)
from firesteel.ml.feature.selection.variance import VarianceThresholdSelector, VarianceThresholdSelectorModel
from firesteel.ml.feature.sql_transformer import SQLTransformer
from firesteel.ml.feature.text.count_vectorizer import CountVectorizer, CountVectorizerModel
from firesteel.ml.feature.text.hashing import FeatureHasher, HashingTF
from firesteel.ml.feature.text.idf import IDF, IDFModel
from firesteel.ml.feature.text.stop_words import StopWordsRemover
from firesteel.ml.feature.text.tokenizers import NGram, RegexTokenizer, Tokenizer
from firesteel.ml.feature.vectors.arithmetic import DCT, ElementwiseProduct, PolynomialExpansion
from firesteel.ml.feature.vectors.assembler import VectorAssembler
from firesteel.ml.feature.vectors.indexer import VectorIndexer, VectorIndexerModel
from firesteel.ml.feature.vectors.interaction import Interaction
from firesteel.ml.feature.vectors.names import slotNames
from firesteel.ml.feature.vectors.size_hint import VectorSizeHint
from firesteel.ml.feature.vectors.slicer import VectorSlicer

__all__ = [
    "DCT",
    "IDF",
    "PCA",
    "SVD",
    "Binarizer",
    "BucketedRandomProjectionLSH",
    "BucketedRandomProjectionLSHModel",
    "Bucketizer",
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "ColumnSelector",
    "ColumnTransformer",
    "ColumnTransformerModel",
    "CountVectorizer",
    "CountVectorizerModel",
    "CyclicalEncoder",
    "ElementwiseProduct",
    "FeatureHasher",
    "FrequencyEncoder",
    "FrequencyEncoderModel",
    "HashingTF",
    "IDFModel",
    "Imputer",
    "ImputerModel",
    "IndexToString",
    "Interaction",
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinHashLSH",
    "MinHashLSHModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "NGram",
    "Normalizer",
    "OneHotEncoder",
    "OneHotEncoderModel",
    "PCAModel",
    "PolynomialExpansion",
    "QuantileDiscretizer",
    "RFormula",
    "RFormulaModel",
    "RareCategoryGrouper",
    "RareCategoryGrouperModel",
    "RegexTokenizer",
    "RobustScaler",
    "RobustScalerModel",
    "SQLTransformer",
    "SVDModel",
    "StandardScaler",
    "StandardScalerModel",
    "StopWordsRemover",
    "StringIndexer",
    "StringIndexerModel",
    "TargetEncoder",
    "TargetEncoderModel",
    "Tokenizer",
    "UnivariateFeatureSelector",
    "UnivariateFeatureSelectorModel",
    "VarianceThresholdSelector",
    "VarianceThresholdSelectorModel",
    "VectorAssembler",
    "VectorIndexer",
    "VectorIndexerModel",
    "VectorSizeHint",
    "VectorSlicer",
    "Word2Vec",
    "Word2VecModel",
    "slotNames",
]
