"""The parameters that GeneralizedLinearRegression and its model share."""

import math
from collections.abc import Callable

import numpy as np

from firesteel.algorithms.linear.families import LINKS, PowerLink, Response, Shares, Tweedie
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Schema
from firesteel.ml import columns
from firesteel.ml.param import Param, TypeConverters, one_of, param
from firesteel.ml.param.converters import Rule
from firesteel.ml.param.shared import (
    HasAggregationDepth,
    HasFitIntercept,
    HasMaxIter,
    HasRegParam,
    HasSolver,
    HasTol,
)
from firesteel.ml.predictor import PredictorParams
from firesteel.ml.stage import Stage

# Each family's links, the default first.
_FAMILIES: dict[str, tuple[Tweedie | Shares, tuple[str, ...]]] = {
    "gaussian": (Tweedie(0.0), ("identity", "log", "inverse")),
    "binomial": (Shares(), ("logit", "probit", "cloglog")),
    "poisson": (Tweedie(1.0), ("log", "identity", "sqrt")),
    "gamma": (Tweedie(2.0), ("inverse", "identity", "log")),
}


class GeneralizedLinearRegressionParams(
    Stage, PredictorParams, HasFitIntercept, HasMaxIter, HasTol, HasRegParam, HasSolver, HasAggregationDepth
):
    regParam: Param[float] = HasRegParam.regParam.but(default=0.0)
    maxIter: Param[int] = HasMaxIter.maxIter.but(default=25)
    tol: Param[float] = HasTol.tol.but(default=1e-6)
    solver: Param[str] = HasSolver.solver.but(default="irls", valid=one_of("irls"))
    family: Param[str] = param(
        TypeConverters.toString,
        "The distribution of a label about its mean.",
        default="gaussian",
        valid=one_of(*_FAMILIES, "tweedie", any_case=True),
    )
    link: Param[str] = param(
        TypeConverters.toString,
        "The function that turns the mean into a linear score. Not for the tweedie family.",
        valid=one_of(*LINKS, any_case=True),
    )
    variancePower: Param[float] = param(
        TypeConverters.toFloat,
        "For the tweedie family, the power of the mean to which the variance is proportional.",
        default=0.0,
        valid=Rule("0, or finite and at least 1", lambda power: power == 0 or 1 <= power < math.inf),
    )
    linkPower: Param[float] = param(
        TypeConverters.toFloat,
        "For the tweedie family, the power of the mean that is linear, with 0 for its log. "
        "Without it, 1 - variancePower.",
        valid=Rule("finite", math.isfinite),
    )
    offsetCol: Param[str] = param(TypeConverters.toString, "A column that is added to the linear score.")
    linkPredictionCol: Param[str] = param(
        TypeConverters.toString, "The column of linear scores, offset included.", after_fit=True
    )

    def _reads(self) -> list[str]:
        return [*super()._reads(), *self._named_by("offsetCol")]

    def _writes(self) -> list[str]:
        return [*super()._writes(), *self._named_by("linkPredictionCol")]

    def _response(self) -> Response:
        if (name := self.getFamily().lower()) == "tweedie":
            variance, link_power = self.getVariancePower(), self._optional(self.linkPower)
            return Response(Tweedie(variance), PowerLink(1 - variance if link_power is None else link_power))
        family, links = _FAMILIES[name]
        if (link := (self._optional(self.link) or links[0]).lower()) not in links:
            raise IllegalArgumentException(
                f"link is {shown(link)}, and the {name} family takes {', '.join(map(shown, links))}. "
                "Choose one of those, or use family='tweedie' with linkPower."
            )
        return Response(family, LINKS[link])

    def _targets(self, schema: Schema) -> tuple[list[str], Callable[[Block], Array]]:
        """Labels that the family allows, with any offsets as a second row."""
        names = [columns.number_field(schema, name).name for name in self._named_by("labelCol", "offsetCol")]
        family = self._response().family

        def read(block: Block) -> Array:
            labels = columns.read_labels(block, names[0])
            if not (good := family.allows(labels)).all():
                fix = f"Labels of the {family.name} family must be {family.range}"
                columns.refuse_value(block, names[0], ~good, f"{fix}: drop those rows, or change family.")
            return np.stack([labels, read_offsets(block, names[1])]) if names[1:] else labels

        return names, read


def read_offsets(block: Block, name: str) -> Array:
    offsets = block.numbers(name)
    if not (good := np.isfinite(offsets)).all():
        columns.refuse_value(block, name, ~good, "Offsets must be finite: drop or fill those rows.")
    return offsets
