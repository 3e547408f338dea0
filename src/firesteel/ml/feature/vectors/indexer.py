"""Finding the categorical slots of a vector, and indexing them."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import groupby, pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.vectors.distinct import Categories, Distinct
from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.memory import check_fits
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.text import java_number
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.pairs import HasVectorPair, slots_of
from firesteel.ml.param import Param, TypeConverters, at_least, param
from firesteel.ml.param.shared import HasHandleInvalid
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel
from firesteel.store.folder import Folder

_MAPS = pa.map_(pa.int32(), pa.map_(pa.float64(), pa.field("value", pa.int32(), nullable=False)))


class _VectorIndexerParams(HasVectorPair, HasHandleInvalid):
    maxCategories: Param[int] = param(
        TypeConverters.toInt, "The most distinct values in a categorical slot.", default=20, valid=at_least(2)
    )


class VectorIndexerModel(RowModel, _VectorIndexerParams):
    """Puts indices in the categorical slots. With handleInvalid="keep", unseen values share one more."""

    def __init__(self, categories: Categories) -> None:
        super().__init__()
        self._categories = categories

    @property
    def numFeatures(self) -> int:
        return self._categories.width

    @property
    def categoryMaps(self) -> dict[int, dict[float, int]]:
        return {
            slot: {value: i for i, value in enumerate(values)} for slot, values in self._by_slot().items()
        }

    def _by_slot(self) -> dict[int, tuple[float, ...]]:
        slots, firsts = np.unique(self._categories.slots, return_index=True)
        values = tuple(self._categories.values.tolist())
        spans = pairwise([*firsts.tolist(), len(values)])
        return {slot: values[start:stop] for slot, (start, stop) in zip(slots.tolist(), spans)}

    def _operations(self, schema: Schema) -> list[Operation]:
        source, categories, policy = self._source(schema), self._categories, self.getHandleInvalid()
        known = slots_of(source, categories.width).labelled(source.name)
        output = Field(self.getOutputCol(), VECTOR, slots=Slots(tuple(self._runs(known))))

        def run(block: Block) -> Block:
            indexed, (rows, slots, values) = categories.index(columns.read_vectors(block, source, known.size))
            if len(rows) and policy == "error":
                raise IllegalArgumentException(
                    f"column {shown(source.name)} holds {shown(values[0])} in slot {slots[0]}, which is no "
                    f"category of {shown(known.label(slots[0]))}. Set handleInvalid to 'keep' or 'skip'."
                )
            block = block.with_columns({output.name: indexed})
            return block.filter(np.bincount(rows, minlength=len(block)) == 0) if policy == "skip" else block

        return [Operation((source.name,), (output,), run, drops_rows=policy == "skip")]

    def _runs(self, known: Slots) -> Iterator[Run]:
        by_slot, meaning = self._by_slot(), cache(partial(_meaning, keep=self.getHandleInvalid() == "keep"))
        for run, positions in known.spans():
            spark, people = run if known.published else Run(Attribute()), run
            while people.origin:
                people = people.origin
            name, stop = spark.attribute.name, 0
            for values, alike in groupby(map(by_slot.get, positions)):
                own = range(stop, stop := stop + len(list(alike)))
                attribute = meaning(values, name) if values else spark.attribute
                suffixes = spark.suffixes and spark.take(own).suffixes
                yield Run(attribute, len(own), suffixes, people.take(own))

    def _save_data(self, folder: Folder) -> None:
        maps = [(slot, list(indices.items())) for slot, indices in self.categoryMaps.items()]
        folder.write_row([("numFeatures", pa.int32(), self.numFeatures), ("categoryMaps", _MAPS, maps)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        width, maps = int(row["numFeatures"]), sorted(dict(row["categoryMaps"]).items())
        if width < 0 or not all(0 <= slot < width for slot, _ in maps):
            raise ValueError("it has categories for a slot that its vectors lack")
        check_fits(16 * width, "its slots", "Load it on a larger machine.")
        if any(sorted(index for _, index in pairs) != list(range(len(pairs))) for _, pairs in maps):
            raise ValueError("a slot's indices do not count from 0")
        slots = [slot for slot, pairs in maps for _ in pairs]
        values = [value for _, pairs in maps for value, _ in sorted(pairs, key=lambda pair: pair[1])]
        return cls(Categories(width, np.array(slots, np.int32), np.array(values, np.float64)))

    def __repr__(self) -> str:
        settings = f"numFeatures={self.numFeatures}, handleInvalid={self.getHandleInvalid()}"
        return f"VectorIndexerModel: uid={self.uid}, {settings}"


def _meaning(values: tuple[float, ...], name: str | None, keep: bool) -> Attribute:
    names = [*map(java_number, values), *["__unknown"] * keep]
    if len(names) == 2 and not keep:
        return Attribute("binary", name, names)
    return Attribute("nominal", name, names, extra={"ord": False})


class VectorIndexer(OnePassLearner[VectorIndexerModel], _VectorIndexerParams):
    """Takes each slot with at most maxCategories distinct values as categorical. NaN is no category."""

    def _check(self, schema: Schema) -> None:
        self._source(schema)

    def _drops_rows(self) -> bool:
        return self.getHandleInvalid() == "skip"

    def _plan(self, frame: Frame) -> OnePass[Distinct, VectorIndexerModel]:
        source, limit = frame.schema[self.getInputCol()], self.getMaxCategories()
        width = frame.width(source)
        survey = Survey[Block, Distinct](
            lambda block: Distinct.of(columns.read_vectors(block, source, width), limit), Distinct.merge
        )
        return OnePass([source.name], survey, lambda found: VectorIndexerModel(found.categories()))
