"""Features to unit spread and, on request, zero mean."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.core.arrays import Array
from firesteel.core.attributes import Slots
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.core.vectors import DenseVector, vector_from_struct, vector_to_struct
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.param.shared import HasInputCol, HasOutputCol
from firesteel.ml.stage import OnePass, OnePassLearner, RowModel
from firesteel.store.folder import Folder


class _StandardScalerParams(HasInputCol, HasOutputCol):
    withMean: Param[bool] = param(TypeConverters.toBoolean, "Whether to subtract the mean.", default=False)
    withStd: Param[bool] = param(
        TypeConverters.toBoolean, "Whether to divide by the standard deviation.", default=True
    )


class StandardScalerModel(RowModel, _StandardScalerParams):
    """Scales each slot of a vector. A slot that was constant in training becomes zero."""

    def __init__(self, mean: Array, std: Array) -> None:
        super().__init__()
        self._mean, self._std = mean, std

    @property
    def mean(self) -> DenseVector:
        return DenseVector(self._mean.copy())

    @property
    def std(self) -> DenseVector:
        return DenseVector(self._std.copy())

    def _operations(self, schema: Schema) -> list[Operation]:
        source, width = columns.vector_field(schema, self.getInputCol()), len(self._mean)
        named = source.slots if source.slots and source.slots.size == width else Slots.unnamed(width)
        name = columns.new_name(schema, self.getOutputCol(), "outputCol")
        centre = self._mean if self.getWithMean() else None
        scale = (
            np.divide(1, self._std, out=np.zeros(width), where=self._std != 0) if self.getWithStd() else None
        )

        def run(block: Block) -> Block:
            return block.with_columns(
                {name: columns.read_vectors(block, source, width).rescaled(centre, scale)}
            )

        return [Operation((source.name,), (Field(name, VECTOR, slots=replace(named, published=False)),), run)]

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([(name, VECTOR, vector_to_struct(getattr(self, name))) for name in ("std", "mean")])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        mean, std = (vector_from_struct(row[name]).toArray() for name in ("mean", "std"))
        if len(mean) != len(std):
            raise ValueError("its mean and std differ in size")
        return cls(mean, std)

    def __repr__(self) -> str:
        settings = f"withMean={str(self.getWithMean()).lower()}, withStd={str(self.getWithStd()).lower()}"
        return f"StandardScalerModel: uid={self.uid}, numFeatures={len(self._mean)}, {settings}"


class StandardScaler(OnePassLearner[StandardScalerModel], _StandardScalerParams):
    """Learns the mean and the sample standard deviation of each slot."""

    def _check(self, schema: Schema) -> None:
        columns.vector_field(schema, self.getInputCol())
        columns.new_name(schema, self.getOutputCol(), "outputCol")

    def _plan(self, frame: Frame) -> OnePass[Moments, StandardScalerModel]:
        source = frame.schema[self.getInputCol()]
        width = frame.width(source)

        def summarise(block: Block) -> Moments:
            with np.errstate(invalid="ignore"):
                moments = Moments.of(columns.read_vectors(block, source, width))
            if not np.isfinite(moments.mean).all():  # Only then is it worth a search for the value.
                columns.read_finite_vectors(block, source)
            return moments

        def finish(moments: Moments) -> StandardScalerModel:
            columns.check_spread(moments.squares, source.name)
            return StandardScalerModel(moments.mean, moments.std)

        return OnePass([source.name], Survey(summarise, Moments.merge), finish)
