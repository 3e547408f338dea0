"""What LinearRegression and GeneralizedLinearRegression share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.linear.least_squares import Form, Gram, fit_by_passes, fit_gram, label_moments
from firesteel.algorithms.linear.objective import Packed
from firesteel.algorithms.linear.overview import Mergeable, Overview
from firesteel.algorithms.linear.space import Fit
from firesteel.algorithms.moments import Moments
from firesteel.core.attributes import Slots
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.engine import Frame
from firesteel.ml.evaluation.outcomes import explain_no_rows
from firesteel.ml.feature_notes import with_spread
from firesteel.ml.linear import LinearLearner
from firesteel.ml.predictor import M
from firesteel.ml.stage.grouping import by_group

NARROW = 512  # features whose products cost less than the passes of L-BFGS
NORMAL_WIDTH = 4096  # up to which Spark solves the normal equations
REMOTE_WIDTH = 2048  # 32 MB of products, of which a task holds a few copies


class LinearRegressor(LinearLearner[M]):
    """Fits least squares itself. A subclass defines `_form`, `_model` and, for other losses, `_fit_loss`."""

    def _form(self, width: int) -> Form | None:
        """None unless the loss is the squared error."""
        raise NotImplementedError

    def _model(self, frame: Frame, fit: Fit) -> M:
        raise NotImplementedError

    def _fit_loss(self, data: Dataset[Packed], overview: Overview[Any], alike: Sequence[Self]) -> list[Fit]:
        raise NotImplementedError

    def _takes_one_pass(self, width: int, remote: bool, sparse: bool) -> bool:
        if sparse and self._tuning().l1 + self._tuning().l2:  # Passes are far cheaper, and find the same.
            return False
        return self._form(width) is not None and width <= (REMOTE_WIDTH if remote else NORMAL_WIDTH)

    def _label_survey(self) -> Callable[[Packed], Mergeable]:
        return label_moments

    def _examples(self, frame: Frame) -> Dataset[Examples]:
        return super()._examples(frame).map(_counted)

    def _fit_readers(self, frame: Frame, readers: Sequence[Self]) -> list[M]:
        features = frame.schema[self.getFeaturesCol()]
        width, remote, by_passes = frame.width(features) or 0, not frame.is_local(), super()._fit_readers
        if not features.slots and width:  # Asking again would be another job.
            frame = replace(
                frame, schema=frame.schema.with_fields([replace(features, slots=Slots.unnamed(width))])
            )

        first = frame.first(features.name) if width > NARROW and not remote else None
        sparse = first is not None and 32 * first.numNonzeros() < width

        def fit(group: list[Self]) -> list[M]:
            once = group[0]._takes_one_pass(width, remote, sparse)
            return self._fit_in_one_pass(frame, width, group) if once else by_passes(frame, group)

        with explain_no_rows(next(iter(self._named_by("weightCol")), None)):
            return by_group(readers, lambda each: each._takes_one_pass(width, remote, sparse), fit)

    def _fit_in_one_pass(self, frame: Frame, width: int, readers: Sequence[Self]) -> list[M]:
        gram = self._examples(frame).aggregate(Gram.of, Gram.merge)
        self._check_moments(gram.features)
        self._check_labels(gram.labels)

        def fit(alike: list[Self]) -> list[M]:
            form = alike[0]._form(width)
            assert form
            return _models(frame, alike, fit_gram(gram, form, [each._tuning() for each in alike]))

        return with_spread(by_group(readers, lambda each: each._form(width), fit), gram.features)

    def _fit_alike(
        self, frame: Frame, data: Dataset[Packed], overview: Overview[Any], alike: Sequence[Self]
    ) -> list[M]:
        if (form := self._form(len(overview.moments.mean))) is None:
            return _models(frame, alike, self._fit_loss(data, overview, alike))
        self._check_labels(overview.labels)
        # Where Spark has a closed form, it has no use for a limit or a tolerance either.
        tunings = [each._tuning() for each in alike]
        tunings = [t._replace(max_iter=1000, tol=0.0) if form.exact and not t.l1 else t for t in tunings]
        return _models(frame, alike, fit_by_passes(data, overview, form, tunings))

    def _check_labels(self, labels: Moments) -> None:
        if not (np.isfinite(labels.squares[0]) and abs(labels.mean[0]) < 1e150):
            raise IllegalArgumentException(
                f"column {shown(self.getLabelCol())} holds values whose squares overflow. "
                "Divide them by a large constant."
            )


def _models(frame: Frame, stages: Sequence[LinearRegressor[M]], fits: Sequence[Fit]) -> list[M]:
    for stage, fit in zip(stages, fits):
        stage._warn_unless_converged(fit)
    return [stage._model(frame, fit) for stage, fit in zip(stages, fits)]


def _counted(block: Examples) -> Examples | None:
    """Without the rows of weight 0, which might lie where the loss has no value."""
    if block.weights is None or block.weights.all():
        return block
    if not len(rows := np.flatnonzero(block.weights)):
        return None
    labels = np.ascontiguousarray(block.labels[..., rows])
    return Examples(block.features.take(rows), labels, block.weights[rows], block.keys[rows])
