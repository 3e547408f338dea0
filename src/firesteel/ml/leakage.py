"""Noticing when a model that has memorised labels is given the very frame that it was fitted on."""

import warnings
from typing import Any
from weakref import WeakKeyDictionary, ref

# Kept beside the models rather than in them, so that neither a copy nor a pickle holds a frame.
_fitted_on: WeakKeyDictionary[Any, ref[Any]] = WeakKeyDictionary()


class LeakageWarning(UserWarning):
    """Each row's new columns were computed from its own label, among others."""


def note_training_rows(model: Any, dataset: Any) -> None:
    _fitted_on[model] = ref(dataset)


def warn_of_training_rows(model: Any, dataset: Any) -> None:
    if _fitted_on and (training := _fitted_on.get(model)) and training() is dataset:
        warnings.warn(
            f"{type(model).__name__} was fitted on these rows, so each one's encoding holds its own label. "
            "To train on them, put the encoder in a Pipeline, or use encoder.fitTransform(frame).",
            LeakageWarning,
            stacklevel=4,
        )
