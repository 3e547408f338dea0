"""What the estimators of perceptrons and factorization machines share: grids that pack the rows once."""

import math
import warnings
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, Self

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.networks.census import Census, Scaling
from firesteel.algorithms.networks.passes import Job, learn_together
from firesteel.algorithms.networks.rows import Rows
from firesteel.algorithms.networks.schedule import Fit
from firesteel.core.dataset import Dataset
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException, shown
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.predictor import M, Predictor
from firesteel.ml.stage.grouping import by_group

_LARGEST_POOL = 1 << 28  # bytes


class NetworkLearner(Predictor[M]):
    """A subclass defines `_check_sizes`, `_packing`, `_scaling`, `_job` and `_model`."""

    def _check_sizes(self, census: Census) -> None:
        """Raise if the parameters do not fit the data, or the model does not fit the memory."""
        raise NotImplementedError

    def _packing(self) -> Hashable:
        """Fits with the same value have the same `_scaling`."""
        raise NotImplementedError

    def _scaling(self, census: Census, examples: Dataset[Examples]) -> Scaling:
        raise NotImplementedError

    def _job(self, census: Census, scaling: Scaling, pool: float) -> Job:
        raise NotImplementedError

    def _model(self, frame: Frame, fitted: Any, history: list[float]) -> M:
        raise NotImplementedError

    def _check(self, schema: Schema) -> None:
        super()._check(schema)
        for name in ("stepSize", "regParam", "initStd"):
            if self.hasParam(name) and math.isinf(self.getOrDefault(name)):
                raise IllegalArgumentException(f"{name} is inf. It must be finite.")

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[M]:
        return by_group(variants, lambda each: tuple(each._reads()), lambda same: same[0]._read(frame, same))

    def _read(self, frame: Frame, readers: Sequence[Self]) -> list[M]:
        classes = self._label_limit(frame.schema) is not None
        with self._examples(frame).persist() as examples:
            census = examples.aggregate(partial(Census.of, classes=classes), Census.merge)
            columns.check_total_weight(census.weight, next(iter(self._named_by("weightCol")), ""))
            columns.check_spread(census.features.squares, self.getFeaturesCol())
            columns.check_spread(census.labels.squares, self.getLabelCol())
            for each in readers:
                each._check_sizes(census)
            return by_group(readers, type(self)._packing, partial(self._fit_alike, frame, examples, census))

    def _fit_alike(
        self, frame: Frame, examples: Dataset[Examples], census: Census, alike: Sequence[Self]
    ) -> list[M]:
        scaling = alike[0]._scaling(census, examples)
        pack = partial(Rows.of, scaling=scaling, mean_weight=census.weight / census.rows)
        share = census.share_within(min(examples.task_bytes, _LARGEST_POOL))
        with examples.map(pack).persist() as data:
            # Only on Spark does a pass cost enough to repay holding every solver's vectors at once.
            turns = [alike] if data.remote else [[each] for each in alike]
            models = []
            for turn in turns:
                jobs = [each._job(census, scaling, share) for each in turn]
                fits = learn_together(data, census.rows, jobs, f"{type(self).__name__} steps")
                for each, job, fit in zip(turn, jobs, fits):
                    each._judge(fit)
                    models.append(each._model(frame, job.model(fit.point), fit.history))
        return models

    def _judge(self, fit: Fit) -> None:
        if not fit.finite:
            raise IllegalArgumentException(
                f"the scores of column {shown(self.getFeaturesCol())} overflow at the initial weights. "
                f"Make {'initStd' if self.hasParam('initStd') else 'initialWeights or the features'} smaller."
            )
        if not fit.converged:
            message = f"{type(self).__name__} did not converge in {len(fit.history) - 1} iterations."
            warnings.warn(f"{message} Raise maxIter to fit more closely.", ConvergenceWarning, stacklevel=2)
