"""Vectors with one slot for each of the commonest words."""

import logging
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.text import bags
from firesteel.algorithms.text.frequencies import Lexicon, WordCounts, commonest_words
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, blame, shown
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.vocabulary import Vocabulary
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.text.inputs import read_documents, words_field
from firesteel.ml.param import Param, TypeConverters, above, at_least, param
from firesteel.ml.param.shared import HasInputCol, HasOutputCol
from firesteel.ml.stage import Learner, RowModel
from firesteel.store.folder import Folder


class _CountVectorizerParams(HasInputCol, HasOutputCol):
    vocabSize: Param[int] = param(
        TypeConverters.toInt, "The most words to keep.", default=1 << 18, valid=above(0)
    )
    minDF: Param[float] = param(
        TypeConverters.toFloat,
        "A word in fewer documents is left out. Below 1, it is a share of the documents.",
        default=1.0,
        valid=at_least(0),
    )
    maxDF: Param[float] = param(
        TypeConverters.toFloat,
        "A word in more documents is left out. Below 1, it is a share of the documents.",
        default=2.0**63,
        valid=at_least(0),
    )
    minTF: Param[float] = param(
        TypeConverters.toFloat,
        "A lower count in a document becomes zero. Below 1, it is a share of the document's words.",
        default=1.0,
        valid=at_least(0),
        after_fit=True,
    )
    binary: Param[bool] = param(
        TypeConverters.toBoolean, "Whether to give 1 in place of each count.", default=False, after_fit=True
    )


class CountVectorizerModel(RowModel, _CountVectorizerParams):
    """Counts the words of its vocabulary in each list of words."""

    def __init__(self, words: pa.Array) -> None:
        super().__init__()
        self._words, self._lexicon = Vocabulary(words), Lexicon.of(words)

    @classmethod
    def from_vocabulary(
        cls,
        vocabulary: list[str],
        inputCol: str,
        outputCol: str | None = None,
        minTF: float | None = None,
        binary: bool | None = None,
    ) -> Self:
        with blame(cls.__name__):
            model = cls(pa.array(words := TypeConverters.toListString(vocabulary), pa.large_string()))
        return model._set(
            inputCol=inputCol, outputCol=outputCol, minTF=minTF, binary=binary, vocabSize=len(words)
        )

    @property
    def vocabulary(self) -> list[str]:
        return list(self._words)

    def _operations(self, schema: Schema) -> list[Operation]:
        name, lexicon, width = words_field(schema, self.getInputCol()).name, self._lexicon, len(self._words)
        output = columns.new_name(schema, self.getOutputCol(), "outputCol")
        least, binary = self.getMinTF(), self.getBinary()

        def run(block: Block) -> Block:
            documents = read_documents(block, name)
            counts = bags.bags(documents.starts, lexicon.find(documents), width)
            if least not in (0, 1):
                lengths = np.diff(documents.starts)
                counts = bags.at_least(counts, least * lengths if least < 1 else np.full(len(block), least))
            vectors = Matrix(len(block), (bags.marks(counts) if binary else counts,), layout="sparse")
            return block.with_columns({output: vectors})

        named = Run(Attribute(), width, origin=Run(Attribute("binary", source=name), width, self._words))
        return [Operation((name,), (Field(output, VECTOR, slots=Slots((named,))),), run)]

    def _save_data(self, folder: Folder) -> None:
        words = self._words.texts.cast(pa.string())
        folder.write_table(pa.table({"vocabulary": pa.ListArray.from_arrays([0, len(words)], words)}))

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        if not isinstance(words := folder.read_row()["vocabulary"], list):
            raise ValueError("its vocabulary is not a list")
        return cls(pa.array(words, pa.large_string()))

    def __repr__(self) -> str:
        return f"CountVectorizerModel: uid={self.uid}, vocabularySize={len(self._words)}"


class CountVectorizer(Learner[CountVectorizerModel], _CountVectorizerParams):
    """Learns a vocabulary: the most used words first, and equally used ones in alphabetical order."""

    def _check(self, schema: Schema) -> None:
        words_field(schema, self.getInputCol())
        columns.new_name(schema, self.getOutputCol(), "outputCol")
        if (self.getMinDF() < 1) == (self.getMaxDF() < 1):
            _bounds(self.getMinDF(), self.getMaxDF(), 1)

    def _learn(self, frame: Frame) -> CountVectorizerModel:
        name, low, high = frame.schema[self.getInputCol()].name, self.getMinDF(), self.getMaxDF()

        def wanted(counts: WordCounts) -> Array:
            least, most = _bounds(low, high, counts.documents)
            return (counts.holders >= least) & (counts.holders <= most)

        data = frame.dataset([name]).map(lambda block: read_documents(block, name))
        words = commonest_words(data, self.getVocabSize(), wanted).words
        if not len(words):
            message = "CountVectorizer kept no word of column %s. Check the column, minDF and maxDF."
            logging.getLogger("firesteel").warning(message, shown(name))
        return CountVectorizerModel(words)


def _bounds(low: float, high: float, documents: int) -> tuple[float, float]:
    """In numbers of documents."""
    least, most = (bound * documents if bound < 1 else bound for bound in (low, high))
    if most < least:
        raise IllegalArgumentException(
            f"maxDF={high:g} allows fewer documents than minDF={low:g} asks for. Raise it, or lower minDF."
        )
    return least, most
