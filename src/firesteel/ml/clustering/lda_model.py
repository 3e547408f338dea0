"""Fitted topics."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from operator import add
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.topics.corpus import Assigned, Topics
from firesteel.algorithms.topics.starts import GAMMA_SHAPE
from firesteel.core.arrays import Array
from firesteel.core.attributes import Slots
from firesteel.core.block import Block
from firesteel.core.errors import NotAvailable, blame
from firesteel.core.matrices import DenseMatrix, matrix_from_struct, matrix_to_struct
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import MATRIX, VECTOR, Field, Schema, list_of
from firesteel.core.threads import parallel_map
from firesteel.core.vectors import DenseVector, vector_from_struct, vector_to_struct
from firesteel.ml import columns
from firesteel.ml.clustering import lda_graph
from firesteel.ml.clustering.lda_params import _LDAParams
from firesteel.ml.param import TypeConverters
from firesteel.ml.param.arguments import argument
from firesteel.ml.param.converters import above
from firesteel.ml.stage import RowModel
from firesteel.store.folder import Folder

if TYPE_CHECKING:
    from firesteel.algorithms.topics.scoring import Shares


class LDAModel(RowModel, _LDAParams):
    """Gives each document its share of each topic. An empty document gets zeros."""

    def __init__(self, topics: Topics) -> None:
        super().__init__()
        self._topics = topics

    def setSeed(self, value: int) -> Self:
        """As in Spark, a model's results do not depend on it."""
        return self._set(seed=value)

    def isDistributed(self) -> bool:
        """Whether it came from EM, and holds its training documents."""
        return isinstance(self, DistributedLDAModel)

    def vocabSize(self) -> int:
        return len(self._topics.counts)

    def topicsMatrix(self) -> DenseMatrix:
        """A row for each term and a column for each topic. The columns do not sum to 1."""
        return DenseMatrix._of(self._topics.counts)

    def estimatedDocConcentration(self) -> DenseVector:
        """The prior on a document's topics, as it was given or learned."""
        return DenseVector(self._topics.document_prior.copy())

    def describeTopics(self, maxTermsPerTopic: int = 10) -> Any:
        """A frame of each `topic`, with its heaviest terms' `termIndices` and `termWeights`."""
        from firesteel.engine.derived import session_frame

        with blame(type(self).__name__):
            most = argument("maxTermsPerTopic", maxTermsPerTopic, TypeConverters.toInt, above(0))
        terms, weights = self._topics.top_terms(min(most, self.vocabSize()))
        fields = [
            pa.field("topic", pa.int32(), nullable=False),
            pa.field("termIndices", list_of(pa.int32())),
            pa.field("termWeights", list_of(pa.float64())),
        ]
        return session_frame(pa.table([range(len(terms)), list(terms), list(weights)], pa.schema(fields)))

    def logLikelihood(self, dataset: Any) -> float:
        """A lower bound on that of the documents and the topics together."""
        return self._bound(dataset, per_word=False)

    def logPerplexity(self, dataset: Any) -> float:
        """Minus `logLikelihood`, for each word. Lower is better."""
        return -self._bound(dataset, per_word=True)

    def _bound(self, dataset: Any, *, per_word: bool) -> float:
        from firesteel.algorithms.topics.scoring import likelihood_bound

        with columns.reading(dataset, type(self)) as frame:
            read = self._reader(frame.schema, self.vocabSize())
            if not (self._topics.term_prior and self._topics.document_prior.all()):
                raise NotAvailable(
                    "a concentration of 0 leaves the likelihood undefined. Fit with one above 0."
                )
            own, of_documents = likelihood_bound(self._topics, self._shares.inference)
            data = frame.dataset([read.field.name])
            found, words = data.aggregate(lambda block: of_documents(read(block), block.keys), add)
            if per_word and not words:
                raise read.no_words()
        return float((own + found) / (words if per_word else 1))

    @cached_property
    def _shares(self) -> "Shares":
        from firesteel.algorithms.topics.scoring import Shares

        return Shares.of(self._topics)

    def _operations(self, schema: Schema) -> list[Operation]:
        read, shares = self._reader(schema, self.vocabSize()), self._shares
        slots = Slots.unnamed(len(self._topics.document_prior))

        def operation(name: str) -> Operation:
            def run(block: Block) -> Block:
                return block.with_columns({name: Matrix.from_dense(shares(read(block)))})

            return Operation((read.field.name,), (Field(name, VECTOR, slots=slots, form="dense"),), run)

        return list(map(operation, self._new_columns(schema)))

    def __repr__(self) -> str:
        terms, topics = self._topics.counts.shape
        return f"{type(self).__name__}: uid={self.uid}, k={topics}, numFeatures={terms}"


class LocalLDAModel(LDAModel):
    """The topics alone, as the online optimiser gives them."""

    def __init__(self, topics: Topics) -> None:
        super().__init__(topics)

    def _save_data(self, folder: Folder) -> None:
        folder.write_row(
            [
                ("vocabSize", pa.int32(), self.vocabSize()),
                ("topicsMatrix", MATRIX, matrix_to_struct(self.topicsMatrix())),
                ("docConcentration", VECTOR, vector_to_struct(self.estimatedDocConcentration())),
                ("topicConcentration", pa.float64(), self._topics.term_prior),
                ("gammaShape", pa.float64(), GAMMA_SHAPE),
            ]
        )

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        prior = vector_from_struct(row["docConcentration"]).toArray()
        return cls(lda_graph.checked_topics(matrix_from_struct(row["topicsMatrix"]).toArray(), prior, row))


class DistributedLDAModel(LDAModel):
    """The topics that EM found, with the training documents and the topics of their words."""

    def __init__(self, topics: Topics, graph: Iterable[Assigned], scores: Array | None = None) -> None:
        super().__init__(topics)
        self._graph, self._scores = graph, scores

    def toLocal(self) -> LocalLDAModel:
        """The same topics and parameters, without the training documents."""
        return self._copyValues(LocalLDAModel(self._topics)._resetUid(self.uid))

    def trainingLogLikelihood(self) -> float:
        """Of the training documents, given the most probable topics and mixes."""
        return float(self._posterior()[0])

    def logPrior(self) -> float:
        """Of those topics and mixes, without its constant. EM maximises the sum of the two."""
        return float(self._posterior()[1])

    def _posterior(self) -> Array:
        from firesteel.algorithms.topics.em import Posterior

        if self._scores is None:
            posterior = Posterior.of(self._topics)
            parts = parallel_map(posterior.of_documents, self._graph)
            self._scores = np.sum([posterior.of_terms(self._topics), *parts], axis=0)
        return self._scores

    def getCheckpointFiles(self) -> list[str]:
        """Always empty, since a fit makes no checkpoints."""
        return []

    def _save_data(self, folder: Folder) -> None:
        lda_graph.write(folder / "oldModel", self._topics, self._graph)

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls(*lda_graph.read(folder / "oldModel"))
