"""Weighing words by how few documents have them."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.text.frequencies import positive_counts
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import shown
from firesteel.core.memory import check_fits
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Schema, list_of
from firesteel.core.vectors import DenseVector, vector_from_struct, vector_to_struct
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.pairs import HasVectorPair, slots_of
from firesteel.ml.leakage.kinds import STATISTICS
from firesteel.ml.param import Param, TypeConverters, at_least, param
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel
from firesteel.store.folder import Folder

_Seen = tuple[Array, int]  # in how many rows each slot is above zero, and the number of rows


class _IDFParams(HasVectorPair):
    minDocFreq: Param[int] = param(
        TypeConverters.toInt, "A word in fewer documents gets the weight zero.", default=0, valid=at_least(0)
    )


class IDFModel(RowModel, _IDFParams):
    """Multiplies each slot of a vector by its weight."""

    def __init__(self, idf: Array, docFreq: Array, numDocs: int) -> None:
        super().__init__()
        self._idf, self._holders, self._documents = idf, docFreq, numDocs

    @property
    def idf(self) -> DenseVector:
        return DenseVector(self._idf.copy())

    @property
    def docFreq(self) -> list[int]:
        return self._holders.tolist()

    @property
    def numDocs(self) -> int:
        return self._documents

    def _operations(self, schema: Schema) -> list[Operation]:
        source, idf = self._source(schema), self._idf
        slots = slots_of(source, len(idf)).unpublished()
        return self._mapping(source, lambda vectors: vectors.rescaled(None, idf), slots, len(idf))

    def _save_data(self, folder: Folder) -> None:
        counts = [("docFreq", list_of(pa.int64()), self._holders), ("numDocs", pa.int64(), self._documents)]
        folder.write_row([("idf", VECTOR, vector_to_struct(self.idf)), *counts])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        idf, holders = vector_from_struct(row["idf"]).toArray(), np.array(row["docFreq"], np.int64)
        if idf.shape != holders.shape:
            raise ValueError("its idf and docFreq differ in size")
        return cls(idf, holders, int(row["numDocs"]))

    def __repr__(self) -> str:
        return f"IDFModel: uid={self.uid}, numDocs={self._documents}, numFeatures={len(self._idf)}"


class IDF(OnePassLearner[IDFModel], _IDFParams):
    """Learns the weight log((documents + 1) / (documents in which the slot is above zero + 1))."""

    _leak_kind = STATISTICS

    def _check(self, schema: Schema) -> None:
        self._source(schema)

    def _plan(self, frame: Frame) -> OnePass[_Seen, IDFModel]:
        source, least = frame.schema[self.getInputCol()], self.getMinDocFreq()
        width = frame.width(source)
        what = f"the weights of the {width or 0:,} slots of column {shown(source.name)}"
        check_fits(32 * (width or 0), what, "Use fewer slots, as with a lower numFeatures.")

        def summarise(block: Block) -> _Seen:
            return positive_counts(columns.read_vectors(block, source, width)), len(block)

        def merge(left: _Seen, right: _Seen) -> _Seen:
            return np.add(left[0], right[0], out=left[0]), left[1] + right[1]

        def finish(seen: _Seen) -> IDFModel:
            holders, documents = seen
            holders[holders < least] = 0
            used = np.flatnonzero(holders > 0)  # Most hashed slots may be empty.
            idf = np.full(len(holders), 0.0 if least else np.log(documents + 1))
            idf[used] = np.log((documents + 1) / (holders[used] + 1))
            return IDFModel(idf, holders, documents)

        return OnePass([source.name], Survey(summarise, merge), finish)
