"""Stages that turn text into words, and words into vectors."""

from firesteel.ml.feature.text.count_vectorizer import CountVectorizer, CountVectorizerModel
from firesteel.ml.feature.text.hashing import FeatureHasher, HashingTF
from firesteel.ml.feature.text.idf import IDF, IDFModel
from firesteel.ml.feature.text.stop_words import StopWordsRemover
from firesteel.ml.feature.text.tokenizers import NGram, RegexTokenizer, Tokenizer

__all__ = [
    "IDF",
    "CountVectorizer",
    "CountVectorizerModel",
    "FeatureHasher",
    "HashingTF",
    "IDFModel",
    "NGram",
    "RegexTokenizer",
    "StopWordsRemover",
    "Tokenizer",
]
