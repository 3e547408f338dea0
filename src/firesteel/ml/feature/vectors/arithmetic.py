"""Fixed arithmetic on each vector."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from firesteel.algorithms.vectors.cosines import cosine_transform
from firesteel.algorithms.vectors.polynomials import expanded, term_count, term_slots
from firesteel.core.attributes import Attribute, Names, Run, Slots
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import Schema
from firesteel.core.vectors import Vector
from firesteel.ml import columns
from firesteel.ml.feature.pairs import HasVectorPair, same_size, slots_of
from firesteel.ml.param import Param, Rule, TypeConverters, at_least, param
from firesteel.ml.stage import RowTransformer

# A zero that a sparse vector leaves out must stay zero.
_FINITE = Rule("free of NaN and infinity", lambda factors: bool(np.isfinite(factors.toArray()).all()))


class ElementwiseProduct(RowTransformer, HasVectorPair):
    """Multiplies each slot by a number of its own."""

    scalingVec: Param[Vector] = param(TypeConverters.toVector, "The factor for each slot.", valid=_FINITE)

    def _operations(self, schema: Schema) -> list[Operation]:
        source, factors = self._source(schema), self.getScalingVec().toArray().copy()
        change, width = partial(Matrix.rescaled, centre=None, scale=factors), len(factors)
        return self._mapping(source, change, slots_of(source, width).unpublished(), width)


class DCT(RowTransformer, HasVectorPair):
    """The discrete cosine transform of type II, scaled so that it keeps a vector's length."""

    inverse: Param[bool] = param(TypeConverters.toBoolean, "Whether to undo the transform.", default=False)

    def _operations(self, schema: Schema) -> list[Operation]:
        source, inverse = self._source(schema), self.getInverse()
        if slots := same_size(source.slots):
            meaning = Attribute(source=f"{'idct' if inverse else 'dct'}({source.name})")
            slots = replace(slots, runs=(Run(meaning, slots.size, range(slots.size)),))
        return self._mapping(source, partial(cosine_transform, inverse=inverse), slots)


class PolynomialExpansion(RowTransformer, HasVectorPair):
    """Every product of one to `degree` slots: (x, y) becomes (x, x², y, xy, y²)."""

    degree: Param[int] = param(
        TypeConverters.toInt, "The most factors in a product.", default=2, valid=at_least(1)
    )

    def _operations(self, schema: Schema) -> list[Operation]:
        source, degree, slots = self._source(schema), self.getDegree(), None
        if source.slots:
            columns.check_slot_count(size := term_count(source.slots.size, degree))
            labels = Names(size, partial(_term_label, source.slots.labelled(source.name), degree))
            slots = replace(Slots.called(labels), counted=False)

        def change(matrix: Matrix) -> Matrix:
            columns.check_slot_count(term_count(matrix.width, degree))
            return expanded(matrix, degree)

        return self._mapping(source, change, slots)


def _term_label(factors: Slots, degree: int, slot: int) -> str:
    powers = Counter(term_slots(slot + 1, factors.size, degree))
    return "*".join(f"{factors.label(each)}{f'^{power}' * (power > 1)}" for each, power in powers.items())
