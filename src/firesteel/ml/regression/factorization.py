"""A factorization machine for numbers."""

from collections.abc import Callable

from firesteel.algorithms.networks.scoring import Machine
from firesteel.core.arrays import Array
from firesteel.core.matrix import Matrix
from firesteel.engine import Frame
from firesteel.ml.factorization import MachineLearner, MachineModel


class FMRegressionModel(MachineModel):
    """Predicts the machine's score."""

    def __repr__(self) -> str:
        return f"FMRegressionModel: uid={self.uid}, {self._shape_text()}"

    def _predictor(self) -> Callable[[Matrix], Array]:
        return self._margin()


class FMRegressor(MachineLearner[FMRegressionModel]):
    """Least squares with a low-rank weight for every pair of features."""

    def _model(self, frame: Frame, fitted: Machine, history: list[float]) -> FMRegressionModel:
        return FMRegressionModel._of(fitted, self.getFitLinear())
