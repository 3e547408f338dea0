"""What the two factorization machines share: parameters, training, fitted numbers and storage."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.networks.census import Census, Scaling
from firesteel.algorithms.networks.passes import Job
from firesteel.algorithms.networks.scoring import Machine, machine_scores
from firesteel.core import matrices
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.matrix import Matrix
from firesteel.core.memory import check_fits
from firesteel.core.schema import MATRIX, VECTOR
from firesteel.core.vectors import DenseVector, SparseVector, Vector, vector_from_struct, vector_to_struct
from firesteel.ml.networks import NetworkLearner
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.converters import Rule, above
from firesteel.ml.param.shared import (
    HasFitIntercept,
    HasMaxIter,
    HasRegParam,
    HasSeed,
    HasSolver,
    HasStepSize,
    HasTol,
)
from firesteel.ml.predictor import M, PredictionModel, PredictorParams
from firesteel.store.folder import Folder

if TYPE_CHECKING:
    from firesteel.algorithms.networks.machine import Settings


class MachineParams(
    PredictorParams, HasMaxIter, HasStepSize, HasTol, HasSolver, HasSeed, HasFitIntercept, HasRegParam
):
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=100)
    tol: Param[float] = HasTol.tol.but(default=1e-6)
    solver: Param[str] = HasSolver.solver.but(default="adamW", valid=one_of("gd", "adamW"))
    stepSize: Param[float] = HasStepSize.stepSize.but(
        default=1.0, doc="The longest step. One that makes the objective worse is shortened."
    )
    regParam: Param[float] = HasRegParam.regParam.but(
        default=0.0, doc="The L2 penalty of 'gd', or the decay of the weights in a full step of 'adamW'."
    )
    factorSize: Param[int] = param(
        TypeConverters.toInt, "The length of each feature's vector of factors.", default=8, valid=above(0)
    )
    fitLinear: Param[bool] = param(
        TypeConverters.toBoolean, "Whether each feature has a weight of its own.", default=True
    )
    miniBatchFraction: Param[float] = param(
        TypeConverters.toFloat,
        "The share of the rows that each iteration draws.",
        default=1.0,
        valid=Rule("above 0 and at most 1", lambda share: 0 < share <= 1),
    )
    initStd: Param[float] = param(
        TypeConverters.toFloat, "The standard deviation of the initial factors.", default=0.01, valid=above(0)
    )


class MachineModel(MachineParams, PredictionModel):
    """Its score adds, for each pair of features, their product times the dot product of their factors."""

    def __init__(self, intercept: float, linear: Vector, factors: matrices.Matrix) -> None:
        super().__init__()
        if len(linear) != factors.numRows:
            raise ValueError(
                f"it has {len(linear)} linear weights, and factors for {factors.numRows} features"
            )
        self._linear = linear
        self._machine = Machine(float(intercept), linear.toArray(), np.ascontiguousarray(factors.toArray()))
        self._squares = np.square(self._machine.factors).sum(axis=1)

    @classmethod
    def _of(cls, machine: Machine, linear: bool) -> Self:
        weights = DenseVector(machine.linear) if linear else SparseVector(len(machine.linear), [], [])
        return cls(machine.intercept, weights, matrices.DenseMatrix._of(machine.factors, by_row=True))

    @property
    def intercept(self) -> float:
        return self._machine.intercept

    @property
    def linear(self) -> Vector:
        """Each feature's own weight."""
        return deepcopy(self._linear)

    @property
    def factors(self) -> matrices.DenseMatrix:
        """A row for each feature."""
        return matrices.DenseMatrix._of(self._machine.factors, by_row=True)

    @property
    def numFeatures(self) -> int:
        return len(self._linear)

    def _margin(self) -> Callable[[Matrix], Array]:
        return partial(machine_scores, self._machine, self._squares)

    def _shape_text(self) -> str:
        flags = (f"{name}={str(self.getOrDefault(name)).lower()}" for name in ("fitLinear", "fitIntercept"))
        return ", ".join([f"numFeatures={self.numFeatures}", f"factorSize={self.getFactorSize()}", *flags])

    def _save_data(self, folder: Folder) -> None:
        folder.write_row(
            [
                ("intercept", pa.float64(), self.intercept),
                ("linear", VECTOR, vector_to_struct(self._linear)),
                ("factors", MATRIX, matrices.matrix_to_struct(self.factors)),
            ]
        )

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        factors = matrices.matrix_from_struct(row["factors"])
        return cls(row["intercept"], vector_from_struct(row["linear"]), factors)


class MachineLearner(MachineParams, NetworkLearner[M]):
    def _check_sizes(self, census: Census) -> None:
        width, seen, size = len(census.filled), np.count_nonzero(census.filled), self.getFactorSize()
        check_fits(
            (32 * width + 160 * seen) * (size + 2),  # copies of the model, and the solver's vectors
            f"{size:,} factors for each of {width:,} features",
            "Lower factorSize, or use fewer features.",
        )

    def _settings(self) -> "Settings":
        from firesteel.algorithms.networks.machine import Settings

        return Settings(
            size=self.getFactorSize(),
            linear=self.getFitLinear(),
            intercept=self.getFitIntercept(),
            adam=self.getSolver() == "adamW",
            step_size=self.getStepSize(),
            penalty=self.getRegParam(),
            fraction=self.getMiniBatchFraction(),
            spread=self.getInitStd(),
            max_iter=self.getMaxIter(),
            tol=self.getTol(),
            seed=self.getSeed(),
        )

    def _packing(self) -> bool:
        return self._settings().centres

    def _scaling(self, census: Census, examples: Dataset[Examples]) -> Scaling:
        return census.scaling(
            self._packing(), scaled=True, finest=1e-6
        )  # A product cancels twice the digits.

    def _job(self, census: Census, scaling: Scaling, pool: float) -> Job:
        from firesteel.algorithms.networks.machine import machine_job

        return machine_job(self._settings(), census, scaling, pool)
