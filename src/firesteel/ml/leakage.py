"""Noticing when a model that has memorised labels is given the very frame that it was fitted on."""

import warnings
from collections.abc import Hashable
from typing import Any
from weakref import WeakKeyDictionary, ref

from firesteel.ml.util.portability import nested_stages

# Kept beside the models rather than in them, so that neither a copy nor a pickle holds a frame.
_fitted_on: WeakKeyDictionary[Any, ref[Any]] = WeakKeyDictionary()

_FIX = (
    "To train on them, use fitTransform(frame), or put the unfitted encoder and the learner in one Pipeline."
)


class LeakageWarning(UserWarning):
    """Each row's new columns were computed from its own label, among others."""


def cross_fits(stages: Any) -> bool:
    return any(getattr(stage, "_cross_fits", False) for stage in nested_stages(stages))


def note_training_rows(estimator: Any, model: Any, dataset: Any) -> None:
    """A pipeline that predicts has already trained on the right encodings, and may score any rows."""
    if cross_fits(estimator) and not any(each.hasParam("predictionCol") for each in nested_stages(estimator)):
        _fitted_on[model] = ref(dataset)


def warn_of_training_rows(stage: Any, dataset: Any, fix: str = _FIX) -> None:
    """For a stage, and the models inside it."""
    for model in nested_stages(stage) if _fitted_on else ():
        if isinstance(model, Hashable) and (training := _fitted_on.get(model)) and training() is dataset:
            warnings.warn(
                f"{type(model).__name__} was fitted on these rows, so their own labels are in their target "
                f"encodings. {fix}",
                LeakageWarning,
                stacklevel=4,
            )
