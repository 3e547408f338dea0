"""What the estimators of linear models share: grids that read the data once, penalties, and the warning."""

import math
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self, TypeVar

from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import Mergeable, Overview, survey
from firesteel.algorithms.linear.space import Fit, Tuning
from firesteel.algorithms.moments import Moments
from firesteel.core.dataset import Dataset
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature_notes import with_spread
from firesteel.ml.predictor import M, Predictor
from firesteel.ml.stage.grouping import by_group

T = TypeVar("T")


class LinearLearner(Predictor[M]):
    """A subclass defines `_label_survey`, `_shape_key` and `_fit_alike`."""

    def _label_survey(self) -> Callable[[Packed], Mergeable]:
        """What the first pass should learn of a block's labels."""
        raise NotImplementedError

    def _input_key(self) -> Hashable:
        """Equal for variants that share the blocks and the first pass."""
        return tuple(self._reads())

    def _shape_key(self) -> Hashable:
        """Equal for variants that differ only in their `_tuning`, and share every pass."""
        raise NotImplementedError

    def _fit_key(self) -> Hashable:
        """Equal for variants that one fit answers."""
        return self._input_key(), self._shape_key(), self._tuning()

    def _fit_alike(
        self, frame: Frame, data: Dataset[Packed], overview: Overview[Any], alike: Sequence[Self]
    ) -> Sequence[M]:
        """A model for each variant. This stage is the first of them."""
        raise NotImplementedError

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[M]:
        return by_group(variants, type(self)._input_key, lambda group: group[0]._fit_readers(frame, group))

    def _fit_readers(self, frame: Frame, readers: Sequence[Self]) -> list[M]:
        with self._examples(frame).map(Packed.of).persist() as data:
            overview = survey(data, self._label_survey())
            self._check_moments(overview.moments)
            models = by_group(
                readers,
                type(self)._shape_key,
                lambda alike: alike[0]._fit_alike(frame, data, overview, alike),
            )
        return with_spread(models, overview.moments)

    def _check_moments(self, moments: Moments) -> None:
        columns.check_total_weight(moments.weight, next(iter(self._named_by("weightCol")), None))
        columns.check_spread(moments.squares, self.getFeaturesCol())

    def _tuning(self) -> Tuning:
        """From regParam, elasticNetParam and standardization, where the stage has them."""
        strength, share = self._setting("regParam", 0.0), self._setting("elasticNetParam", 0.0)
        if math.isinf(strength):
            raise IllegalArgumentException("regParam is inf. It must be finite.")
        standardise = self._setting("standardization", True) or not strength
        limits: tuple[int, float] = self.getOrDefault("maxIter"), self.getOrDefault("tol")
        return Tuning(strength * share, strength * (1 - share), standardise, *limits)

    def _setting(self, name: str, otherwise: T) -> T:
        return self.getOrDefault(name) if self.hasParam(name) else otherwise

    def _warn_unless_converged(self, fit: Fit) -> None:
        if not fit.converged:
            done = len(fit.history) - 1
            fix = "Raise maxIter" if done >= self.getOrDefault("maxIter") else "Centre the features"
            fix += ", or raise regParam" if self.hasParam("regParam") else ""
            message = f"{type(self).__name__} did not converge in {done} iterations. {fix}."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
