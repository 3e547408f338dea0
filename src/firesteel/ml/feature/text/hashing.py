"""Vectors whose slots are hashes, so that nothing need be learned."""

from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.counting import encode
from firesteel.algorithms.text.bags import bags, marks, sums
from firesteel.algorithms.text.documents import flattened
from firesteel.algorithms.text.hashing import is_hashable, term_slots, text_slots
from firesteel.core.arrays import Array
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, blame, shown
from firesteel.core.matrix import Matrix
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, is_number
from firesteel.core.text import as_text
from firesteel.core.utf8 import Texts
from firesteel.ml import columns
from firesteel.ml.feature.text.inputs import item_type, without_nulls
from firesteel.ml.param import Param, TypeConverters, between, param
from firesteel.ml.param.shared import HasInputCol, HasInputCols, HasNumFeatures, HasOutputCol
from firesteel.ml.stage import RowTransformer

_MAX_INT = 2**31 - 1


class _Hashing(RowTransformer, HasOutputCol, HasNumFeatures):
    numFeatures: Param[int] = HasNumFeatures.numFeatures.but(valid=between(1, _MAX_INT))

    def _output(self, schema: Schema, label: str) -> Field:
        width, name = self.getNumFeatures(), columns.new_name(schema, self.getOutputCol(), "outputCol")
        slots = Slots((Run(Attribute(source=label), width, range(width)),), published=False)
        return Field(name, VECTOR, slots=slots)


class HashingTF(_Hashing, HasInputCol):
    """Counts the terms of each list, in the slots that their hashes name."""

    binary: Param[bool] = param(
        TypeConverters.toBoolean, "Whether to give 1 in place of each count.", default=False
    )

    def indexOf(self, term: Any) -> int:
        """The slot of a term. As in PySpark, a whole number is hashed as an int where it fits one."""
        value = term.item() if isinstance(term, np.generic) else term
        if not (
            isinstance(value, str | float | None) or (isinstance(value, int) and -(2**63) <= value < 2**63)
        ):
            with blame(type(self).__name__):
                raise IllegalArgumentException(
                    f"cannot hash {shown(term)}. Give text, a number or a boolean."
                )
        terms = pa.array(
            [value], pa.int32() if type(value) is int and ~_MAX_INT <= value <= _MAX_INT else None
        )
        return int(term_slots(terms, terms.type, self.getNumFeatures())[0])

    def _operations(self, schema: Schema) -> list[Operation]:
        source = schema[self.getInputCol()]
        if (kind := item_type(source)) is None or not is_hashable(kind):
            needed = "a list of texts, booleans, whole numbers or floats"
            raise columns.WrongType(source, needed, "Make one with Tokenizer, or cast its items.")
        name, output = source.name, self._output(schema, source.name)
        width, binary = self.getNumFeatures(), self.getBinary()

        def run(block: Block) -> Block:
            starts, terms = flattened(without_nulls(block, name))
            counts = bags(starts, term_slots(terms, kind, width), width)
            vectors = Matrix(len(block), (marks(counts) if binary else counts,), layout="sparse")
            return block.with_columns({output.name: vectors})

        return [Operation((name,), (output,), run)]


class FeatureHasher(_Hashing, HasInputCols):
    """Adds a number to the slot of its column's name, and 1 to the slot of `name=value` for a category."""

    categoricalCols: Param[list[str]] = param(
        TypeConverters.toListString, "The numeric columns among inputCols that hold categories."
    )

    def _operations(self, schema: Schema) -> list[Operation]:
        names, width = self.getInputCols(), self.getNumFeatures()
        if not names:
            raise IllegalArgumentException("inputCols is empty. Name at least one column.")
        sources = [_single_field(schema, name) for name in names]
        categorical = {schema[n].name for n in self._optional(self.categoricalCols) or () if n in schema}
        numeric = [is_number(source.type) and source.name not in categorical for source in sources]
        own_slots = text_slots(Texts.of(pa.array(names, pa.string())), width)
        output = self._output(schema, self.getOutputCol())

        def run(block: Block) -> Block:
            slots, weights = (
                np.empty((len(sources), len(block)), np.int32),
                np.ones((len(sources), len(block))),
            )
            for place, source in enumerate(sources):
                if numeric[place]:
                    slots[place], weights[place] = own_slots[place], block.numbers(source.name)
                else:
                    slots[place] = _category_slots(block, source, f"{names[place]}=", width)
                if (nulls := block.nulls(source.name)) is not None:
                    slots[place, nulls] = width
            vectors = Matrix(len(block), (sums(slots, weights, width),), layout="sparse")
            return block.with_columns({output.name: vectors})

        return [Operation(tuple(source.name for source in sources), (output,), run)]


def _single_field(schema: Schema, name: str) -> Field:
    field = schema[name]
    if not (is_number(field.type) or is_hashable(field.type)):
        raise columns.WrongType(field, "text, a number or a boolean", "Cast it, or use HashingTF for a list.")
    return field


def _category_slots(block: Block, source: Field, prefix: str, width: int) -> Array:
    """Arbitrary for a null."""
    values = block.columns[source.name]
    if not (isinstance(values, pa.Array) and source.type == pa.string()):
        values = block.arrow(source)
    elif not pa.types.is_dictionary(values.type):
        return text_slots(Texts.of(values), width, prefix)
    distinct, codes = encode(values)
    return np.append(text_slots(Texts.of(as_text(distinct)), width, prefix), np.int32(width)).take(codes)
