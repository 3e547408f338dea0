"""Learning a vector for each word from the words around it."""

import numpy as np

from firesteel.algorithms.text.documents import Documents
from firesteel.algorithms.text.frequencies import WordCounts, commonest_words
from firesteel.algorithms.word2vec.corpus import Sentences
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.memory import memory_budget
from firesteel.core.schema import Schema
from firesteel.core.vocabulary import Vocabulary
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.neighbours.word2vec_model import Word2VecModel, _Word2VecParams
from firesteel.ml.feature.text.inputs import read_documents, words_field
from firesteel.ml.leakage.kinds import STATISTICS
from firesteel.ml.stage import Learner

_MOST_WORDS = 1 << 30


class Word2Vec(Learner[Word2VecModel], _Word2VecParams):
    """Learns word vectors by skip-gram with hierarchical softmax."""

    _leak_kind = STATISTICS

    def _check(self, schema: Schema) -> None:
        words_field(schema, self.getInputCol())
        columns.new_name(schema, self.getOutputCol(), "outputCol")

    def _learn(self, frame: Frame) -> Word2VecModel:
        from firesteel.algorithms.word2vec.training import Settings, train

        name, longest = frame.schema[self.getInputCol()].name, self.getMaxSentenceLength()
        settings = Settings(
            size=self.getVectorSize(),
            window=self.getWindowSize(),
            epochs=self.getMaxIter(),
            step=self.getStepSize(),
            partitions=self.getNumPartitions(),
            seed=self.getSeed(),
        )
        keyed = frame.dataset([name]).map(lambda block: (int(block.keys[0]), read_documents(block, name)))
        with keyed.persist() as text:
            counts = self._count_words(text.map(lambda block: block[1]))
            words = Vocabulary(counts.words)

            def numbered(block: tuple[int, Documents]) -> tuple[int, Sentences]:
                return block[0], Sentences.of(block[1], words).known(len(words)).cut(longest)

            with text.map(numbered).persist() as sentences:
                vectors = train(sentences, counts.uses, settings)
        if not np.isfinite(vectors).all():
            raise IllegalArgumentException(f"the vectors overflowed at stepSize={settings.step}. Lower it.")
        return Word2VecModel(words, vectors)

    def _count_words(self, text: Dataset[Documents]) -> WordCounts:
        least, size = self.getMinCount(), self.getVectorSize()
        counts = commonest_words(text, _MOST_WORDS, lambda found: found.uses >= least)
        if not len(counts.words):
            raise IllegalArgumentException(
                f"no word occurs {max(least, 1)} or more times in column {shown(self.getInputCol())}. "
                "Lower minCount, or give more text."
            )
        # Words and nodes, in float32, and a working copy of both.
        if (needed := 16 * len(counts.words) * size) > memory_budget():
            raise IllegalArgumentException(
                f"{len(counts.words):,} words at vectorSize={size} would take {needed / 2**30:.1f} GB. "
                "Raise minCount, or lower vectorSize."
            )
        return counts
