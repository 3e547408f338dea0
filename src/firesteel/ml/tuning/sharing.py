"""Which grid points one fit answers. It follows how `train_recipes` branches."""

from collections.abc import Sequence
from typing import Any

from firesteel.core.errors import blame
from firesteel.ml.pipeline.likeness import Kinds
from firesteel.ml.pipeline.pipeline import Pipeline
from firesteel.ml.pipeline.running import is_estimator, is_ours


def flattened(stages: Sequence[Any]) -> list[Any]:
    inner = (flattened(s.getStages()) if isinstance(s, Pipeline) and is_ours(s) else [s] for s in stages)
    return [stage for some in inner for stage in some]


def is_predictor(stage: Any) -> bool:
    return is_estimator(stage) and all(map(stage.hasParam, ("featuresCol", "predictionCol")))


def learner_position(stages: Sequence[Any]) -> int:
    """Where the last estimator that predicts is or, failing that, the last estimator."""
    return max(range(len(stages)), key=lambda at: (is_predictor(stages[at]), is_estimator(stages[at]), at))


def fit_numbers(recipes: Sequence[Sequence[Any]]) -> list[int]:
    """A number for each list of stages. Lists with equal numbers share the fit of their learner."""
    starts, loners = Kinds(), Kinds()
    numbers: dict[Any, int] = {}

    def number(stages: list[Any]) -> int:
        if not stages:
            return -1
        *before, learner = stages[: learner_position(stages) + 1]
        start = starts.number(before)
        if is_ours(learner) and hasattr(learner, "_fit_key"):
            with blame(type(learner).__name__):
                key = type(learner), learner._fit_key()
        else:
            key = type(learner), loners.number(learner)
        return numbers.setdefault((start, key), len(numbers))

    return [number(flattened(recipe)) for recipe in recipes]
