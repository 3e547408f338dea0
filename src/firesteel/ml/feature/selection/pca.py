"""Projection onto the directions of most variance."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from firesteel.algorithms.statistics.components import Components
from firesteel.core.matrices import DenseMatrix, matrix_from_struct, matrix_to_struct
from firesteel.core.schema import MATRIX, VECTOR
from firesteel.core.vectors import DenseVector, vector_from_struct, vector_to_struct
from firesteel.ml.feature.selection.projection import ProjectionLearner, ProjectionModel
from firesteel.store.folder import Folder


class PCAModel(ProjectionModel):
    """Multiplies each vector by the components. As in Spark, it does not subtract the mean first."""

    _slot_prefix = "pc"

    def __init__(self, components: Components) -> None:
        super().__init__(components)

    @property
    def pc(self) -> DenseMatrix:
        """A column for each component."""
        return self._directions()

    @property
    def explainedVariance(self) -> DenseVector:
        """Each component's share of the total variance."""
        return DenseVector(self._components.shares.copy())

    def _save_data(self, folder: Folder) -> None:
        shares = vector_to_struct(self.explainedVariance)
        folder.write_row([("pc", MATRIX, matrix_to_struct(self.pc)), ("explainedVariance", VECTOR, shares)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        directions = np.ascontiguousarray(matrix_from_struct(row["pc"]).toArray())
        return cls(Components(directions, vector_from_struct(row["explainedVariance"]).toArray()))


class PCA(ProjectionLearner[PCAModel]):
    """Learns the `k` principal components of a vector column."""

    _centres = True

    def _model(self, components: Components) -> PCAModel:
        return PCAModel(components)
