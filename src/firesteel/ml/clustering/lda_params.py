"""What LDA and its models share: their parameters, and reading a column of word counts."""

from dataclasses import dataclass

import numpy as np

from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.groups import Sparse
from firesteel.core.schema import Field, Schema
from firesteel.ml import columns
from firesteel.ml.clustering.reading import features_field
from firesteel.ml.evaluation.list_columns import holds_lists, read_as_vectors
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.param.converters import Rule, above, one_of
from firesteel.ml.param.shared import NO_EFFECT, HasCheckpointInterval, HasFeaturesCol, HasMaxIter, HasSeed
from firesteel.ml.stage import Stage

_LARGEST_COUNT = 1e50  # Above it, inference could overflow.


@dataclass(frozen=True)
class CountReader:
    """Gives a block's word counts, without zeros."""

    field: Field
    width: int | None = None

    def __call__(self, block: Block) -> Sparse:
        name = self.field.name
        if holds_lists(self.field):
            block = block.with_columns({name: read_as_vectors(block, name)})
        counts = columns.read_vectors(block, self.field, self.width).to_sparse()
        least, most = counts.values.min(initial=1.0), counts.values.max(initial=1.0)
        if not 0 <= least <= most <= _LARGEST_COUNT:
            columns.read_finite_vectors(block, self.field)
            entry = counts.values.argmin() if least < 0 else counts.values.argmax()
            raise IllegalArgumentException(
                f"column {shown(name)} holds {shown(counts.values[entry])} in slot {counts.indices[entry]}. "
                f"Give word counts from 0 to {_LARGEST_COUNT:g}, such as CountVectorizer makes."
            )
        return counts if least else counts.without_zeros()

    def no_words(self) -> IllegalArgumentException:
        return IllegalArgumentException(
            f"column {shown(self.field.name)} holds only zeros, so no document has a word. "
            "Check the tokenizer and the vocabulary before this stage."
        )


class _LDAParams(Stage, HasFeaturesCol, HasMaxIter, HasSeed, HasCheckpointInterval):
    maxIter: Param[int] = HasMaxIter.maxIter.but(
        default=20, doc="How many mini-batches to learn from or, for EM, how many times to read the corpus."
    )
    checkpointInterval: Param[int] = HasCheckpointInterval.checkpointInterval.but(default=10)
    k: Param[int] = param(TypeConverters.toInt, "The number of topics.", default=10, valid=above(1))
    optimizer: Param[str] = param(
        TypeConverters.toString,
        "Online variational Bayes, or expectation maximisation.",
        default="online",
        valid=one_of("online", "em", any_case=True),
    )
    docConcentration: Param[list[float]] = param(
        TypeConverters.toListFloat,
        "The prior on a document's topics: one number, or k. Without it, 1 / k online and 1 + 50 / k for EM.",
        valid=Rule("finite and not negative", lambda values: all(0 <= each < np.inf for each in values)),
    )
    topicConcentration: Param[float] = param(
        TypeConverters.toFloat,
        "The prior on a topic's terms. Without it, 1 / k online and 1.1 for EM.",
        valid=Rule("finite and not negative", lambda value: 0 <= value < np.inf),
    )
    optimizeDocConcentration: Param[bool] = param(
        TypeConverters.toBoolean, "Whether the online optimiser learns docConcentration too.", default=True
    )
    subsamplingRate: Param[float] = param(
        TypeConverters.toFloat,
        "The share of the documents in each online mini-batch.",
        default=0.05,
        valid=Rule("above 0 and at most 1", lambda share: 0 < share <= 1),
    )
    learningOffset: Param[float] = param(
        TypeConverters.toFloat,
        "Online step t has the length (learningOffset + t) ** -learningDecay.",
        default=1024.0,
        valid=above(0),
    )
    learningDecay: Param[float] = param(
        TypeConverters.toFloat,
        "How fast the online steps shrink. They converge if it is above 0.5 and at most 1.",
        default=0.51,
        valid=above(0),
    )
    topicDistributionCol: Param[str] = param(
        TypeConverters.toString,
        "The column of each document's share of each topic.",
        default="topicDistribution",
        after_fit=True,
    )
    keepLastCheckpoint: Param[bool] = param(TypeConverters.toBoolean, NO_EFFECT, default=True)

    def _writes(self) -> list[str]:
        return self._named_by("topicDistributionCol")

    def _reader(self, schema: Schema, width: int | None = None) -> CountReader:
        return CountReader(features_field(schema, self.getFeaturesCol()), width)

    def _new_columns(self, schema: Schema) -> list[str]:
        return [columns.new_name(schema, name, "topicDistributionCol") for name in self._writes()]
