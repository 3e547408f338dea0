"""Vectors of length one."""

from functools import partial

from firesteel.algorithms.vectors.norms import normalised
from firesteel.core.operations import Operation
from firesteel.core.schema import Schema
from firesteel.ml.feature.pairs import HasVectorPair, same_size
from firesteel.ml.param import Param, TypeConverters, at_least, param
from firesteel.ml.stage import RowTransformer


class Normalizer(RowTransformer, HasVectorPair):
    """Divides each vector by its norm. A vector of zeros stays as it is."""

    p: Param[float] = param(
        TypeConverters.toFloat, "The norm's power, which may be infinite.", default=2.0, valid=at_least(1)
    )

    def _operations(self, schema: Schema) -> list[Operation]:
        source = self._source(schema)
        return self._mapping(source, partial(normalised, p=self.getP()), same_size(source.slots))
