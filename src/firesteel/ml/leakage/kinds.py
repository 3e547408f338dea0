"""What each estimator learns from its rows, and so how much a leak through it can matter."""

from functools import cache
from typing import Any

from firesteel.engine.past.trace import Fits
from firesteel.ml.util.portability import nested_stages

ENCODER, SELECTOR, SUPERVISED, CALIBRATOR = "encoder", "selector", "supervised", "calibrator"
OUT_OF_FOLD, UNSUPERVISED, STATISTICS, SCALER = "out of fold", "unsupervised", "statistics", "scaler"
SEARCH = "search"
PREDICTORS = (SUPERVISED, UNSUPERVISED)

# The worst comes first.
STAKES = {
    ENCODER: "A target encoder hands their labels to the model, and can inflate the score badly.",
    SUPERVISED: "Its predictions hold their labels, and can inflate the score badly.",
    SELECTOR: "A selector keeps the features that suit their labels, and can inflate the score badly.",
    CALIBRATOR: "It has adapted to their labels, which flatters the probabilities, most on few rows.",
    OUT_OF_FOLD: "No row's encoding holds its own label, so the score is off by little.",
    UNSUPERVISED: "It saw no labels, so it usually inflates the score little.",
    STATISTICS: "It saw no labels, so it usually inflates the score little.",
    SCALER: "A scaler inflates the score hardly at all.",
}


@cache
def kind_of(estimator: type) -> str | None:
    """None for one that learns only a vocabulary or a width, or whose own stages speak for it."""
    if declared := getattr(estimator, "_leak_kind", None):
        return declared
    if hasattr(estimator, "estimatorParamMaps"):
        return SEARCH
    if hasattr(estimator, "predictionCol"):
        return (
            SUPERVISED if hasattr(estimator, "labelCol") or hasattr(estimator, "ratingCol") else UNSUPERVISED
        )
    return None


def labels_of(stage: Any) -> list[str]:
    return stage._named_by("labelCol", "ratingCol")


def features_of(stage: Any) -> list[str]:
    """The columns that it reads, but for those that only say what is true or how much a row counts."""
    others = stage._named_by("labelCol", "ratingCol", "weightCol", "foldCol", "censorCol")
    return [name for name in stage._reads() if name not in others]


def fits_in(stages: Any) -> Fits:
    return frozenset(fit for stage in nested_stages(stages) for fit in getattr(stage, "_fits", ()) if fit)


def cross_fits(stages: Any) -> bool:
    return any(getattr(stage, "_cross_fits", False) for stage in nested_stages(stages))
