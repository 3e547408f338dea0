"""Projection onto the leading right singular vectors."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.statistics.components import Components
from firesteel.core.matrices import DenseMatrix
from firesteel.core.vectors import DenseVector
from firesteel.ml.feature.selection.pca import PCAModel
from firesteel.ml.feature.selection.projection import ProjectionLearner, ProjectionModel
from firesteel.ml.param.declaration import ADDITION
from firesteel.store.folder import Folder


class SVDModel(ProjectionModel):
    """Multiplies each vector by the components. For the training rows, that gives U times S."""

    _since, _slot_prefix = ADDITION, "svd"

    def __init__(self, components: Components) -> None:
        super().__init__(components)

    @property
    def components(self) -> DenseMatrix:
        """V, with a column for each component."""
        return self._directions()

    @property
    def singularValues(self) -> DenseVector:
        """The largest first."""
        return DenseVector(self._components.singular_values)

    @property
    def explainedShares(self) -> DenseVector:
        """Each component's share of the sum of the squares of all training values."""
        return DenseVector(self._components.shares.copy())

    def _stock_stages(self) -> list[PCAModel]:
        """Spark's PCAModel does not centre what it transforms either."""
        names = {"inputCol": self.getInputCol(), "outputCol": self.getOutputCol()}
        return [PCAModel(self._components)._set(k=len(self._components.shares), **names)]

    def _save_data(self, folder: Folder) -> dict[str, float]:
        found = self._components
        width, cells = len(found.directions), found.directions.flatten("F")
        directions = pa.LargeListArray.from_arrays(np.arange(0, cells.size + 1, width), cells)
        folder.write_table(pa.table({"share": found.shares, "component": directions}))
        return {"sumOfSquares": float(found.total)}

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        table = folder.read_table()
        directions = np.stack(table["component"].to_numpy(), axis=1, dtype=np.float64)
        shares = np.asarray(table["share"], np.float64)
        return cls(Components(np.ascontiguousarray(directions), shares, float(metadata["sumOfSquares"])))


class SVD(ProjectionLearner[SVDModel]):
    """Learns a truncated singular value decomposition of rank `k`. Unlike PCA, it does not centre."""

    _since, _centres = ADDITION, False

    def _model(self, components: Components) -> SVDModel:
        return SVDModel(components)
