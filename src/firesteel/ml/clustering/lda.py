"""Learning topics from word counts."""

from operator import add

import numpy as np

from firesteel.algorithms.topics.corpus import Census, Documents, Topics
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.memory import check_fits
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.clustering.lda_graph import OnCluster
from firesteel.ml.clustering.lda_model import DistributedLDAModel, LDAModel, LocalLDAModel
from firesteel.ml.clustering.lda_params import _LDAParams
from firesteel.ml.leakage.kinds import STATISTICS
from firesteel.ml.stage import Learner

_TABLES = 6  # of terms by topics, that a fit holds at once


class LDA(Learner[LDAModel], _LDAParams):
    """Latent Dirichlet allocation: finds `k` topics, of which each document is a mix."""

    _leak_kind = STATISTICS

    def _check(self, schema: Schema) -> None:
        self._reader(schema)
        self._new_columns(schema)
        self._check_room(1)
        self._priors()

    def _uses_em(self) -> bool:
        return self.getOptimizer().lower() == "em"

    def _priors(self) -> tuple[Array, float]:
        """On a document's topics, and on a topic's terms."""
        k = self.getK()
        given, terms = self._optional(self.docConcentration), self._optional(self.topicConcentration)
        usual = (1 + 50 / k, 1.1) if self._uses_em() else (1 / k, 1 / k)
        given, terms = [usual[0]] if given is None else given, usual[1] if terms is None else terms
        if len(given) not in (1, k):
            raise IllegalArgumentException(f"docConcentration has {len(given)} numbers. Give one, or k={k}.")
        if self._uses_em() and not 1 < min(given) == max(given):
            raise IllegalArgumentException(
                f"docConcentration is {shown(given)}. Give EM one number above 1, or use optimizer='online'."
            )
        if self._uses_em() and terms <= 1:
            raise IllegalArgumentException(
                f"topicConcentration is {terms}. Give EM a number above 1, or use optimizer='online'."
            )
        return np.full(k, given), terms

    def _check_room(self, terms: int) -> None:
        what = f"{self.getK():,} topics over {terms:,} terms"
        check_fits(_TABLES * 8 * terms * self.getK(), what, "Lower k, or the size of the vocabulary.")

    def _learn(self, frame: Frame) -> LDAModel:
        from firesteel.algorithms.topics.em import Posterior, fit_em
        from firesteel.algorithms.topics.online import Schedule, fit_online

        seed, iterations, field = self.getSeed(), self.getMaxIter(), frame.schema[self.getFeaturesCol()]
        read = self._reader(frame.schema, width := frame.width(field))
        self._check_room(width or 0)
        corpus: Dataset[Documents] = frame.dataset([field.name]).map(
            lambda block: Documents.of(read(block), block.keys, seed)
        )
        with corpus.persist() as data:
            census = data.aggregate(lambda block: Census.of(block.counts), Census.merge)
            if not census.entries:
                raise read.no_words()
            spread = 0.2 if self._uses_em() else 0.05  # EM's large prior is slow to part similar topics.
            first = Topics(census.noise(self.getK(), seed, spread), *self._priors())
            if not self._uses_em():
                pace = self.getSubsamplingRate(), self.getLearningOffset(), self.getLearningDecay()
                plan = Schedule(iterations, *pace, self.getOptimizeDocConcentration())
                return LocalLDAModel(fit_online(data, census, first, plan))
            posterior = Posterior.of(topics := fit_em(data, census, first, iterations))
            if data.remote:
                scores = data.map(posterior.assign).aggregate(posterior.of_documents, add)
                size = 24 * census.entries + 8 * census.documents * self.getK()
                graph = OnCluster(corpus.map(posterior.assign), size)
                return DistributedLDAModel(topics, graph, scores + posterior.of_terms(topics))
            return DistributedLDAModel(topics, data.map(posterior.assign).collect())
