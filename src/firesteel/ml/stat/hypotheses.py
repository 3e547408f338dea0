"""Hypothesis tests."""

import math
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.statistics.kolmogorov import largest_gap, p_value
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.schema import list_of
from firesteel.core.vector_columns import matrix_to_arrow
from firesteel.ml import columns
from firesteel.ml.columns import reading
from firesteel.ml.stat import surveys
from firesteel.ml.stat.results import result


class ChiSquareTest:
    """Pearson's test of whether the label is independent of each slot. Each distinct value is a category."""

    @staticmethod
    def test(dataset: Any, featuresCol: str, labelCol: str, flatten: bool = False) -> Any:
        """One row of `pValues`, `degreesOfFreedom` and `statistics` or, flattened, a row for each slot."""
        with reading(dataset, ChiSquareTest) as frame:
            found = surveys.run(frame, surveys.chi_square(frame, featuresCol, labelCol))
            p_values, freedom = found.significance().p_values, pa.array(found.freedom, pa.int32())
            if flatten:
                flat = {
                    "featureIndex": pa.array(np.arange(len(freedom), dtype=np.int32)),
                    "pValue": pa.array(p_values),
                    "degreesOfFreedom": freedom,
                    "statistic": pa.array(found.statistics),
                }
                return result(frame, flat)
            row = {
                "pValues": _one_vector(p_values),
                "degreesOfFreedom": pa.ListArray.from_arrays([0, len(freedom)], freedom, list_of(pa.int32())),
                "statistics": _one_vector(found.statistics),
            }
            return result(frame, row, nullable=True)


class KolmogorovSmirnovTest:
    """The two-sided test of whether a column was drawn from a given distribution."""

    @staticmethod
    def test(dataset: Any, sampleCol: str, distName: str, *params: float) -> Any:
        """One row of `pValue` and `statistic`. For "norm", `params` are the mean and standard deviation."""
        with reading(dataset, KolmogorovSmirnovTest) as frame:
            name, (mean, std) = columns.number_field(frame.schema, sampleCol).name, _normal(distName, params)

            def standardised(block: Block) -> Array:
                if (bad := np.isnan(values := block.numbers(name))).any():
                    columns.refuse_value(block, name, bad, "Drop or fill those rows.")
                with np.errstate(over="ignore"):
                    return values if (mean, std) == (0, 1) else (values - mean) / std

            statistic, count = largest_gap(frame.dataset([name]).map(standardised))
            return result(
                frame, {"pValue": pa.array([p_value(statistic, count)]), "statistic": pa.array([statistic])}
            )


def _one_vector(values: Array) -> pa.Array:
    return matrix_to_arrow(Matrix.from_dense(values[None]))


def _normal(name: str, params: tuple[float, ...]) -> tuple[float, float]:
    if name != "norm":
        raise IllegalArgumentException(f"distName is {shown(name)}. It must be 'norm'.")
    given = params or (0.0, 1.0)
    if len(given) != 2 or not all(isinstance(x, Real) and math.isfinite(x) for x in given) or given[1] <= 0:
        raise IllegalArgumentException(
            f"the parameters are {shown(params)}. Give a mean and a standard deviation above 0, or neither."
        )
    return float(given[0]), float(given[1])
