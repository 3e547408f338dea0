"""Any fitted model, taken apart into the stages that prepare rows, its learner, and what follows that."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.ml.pipeline.running import is_estimator
from firesteel.ml.util.foreign import inherits


@dataclass(frozen=True)
class Parts:
    before: list[Any]
    learner: Any  # None if the stages only prepare rows
    after: list[Any]  # such as a calibrator, or IndexToString
    search: Any = None  # the search that chose the learner

    @property
    def stages(self) -> list[Any]:
        return [*self.before, *([] if self.learner is None else [self.learner]), *self.after]

    def needed_learner(self) -> Any:
        if self.learner is None:
            raise IllegalArgumentException("the model has no stage that predicts. End its pipeline with one.")
        return self.learner


def parts_of(model: Any) -> Parts:
    """Nested pipelines are flattened, and a search gives way to its best model."""
    found = list(_flattened(model, None))
    stages = [stage for stage, _ in found]
    for place in reversed(range(len(stages))):
        if _predicts(stages[place]) and not _calibrates(stages[place], stages[:place]):
            return Parts(stages[:place], stages[place], stages[place + 1 :], found[place][1])
    return Parts(stages, None, [], found[-1][1] if found else None)


def named_by(stage: Any, *params: str) -> list[str]:
    """The columns that these parameters name, of our stage or of anyone's."""
    held = [name for name in params if hasattr(stage, "hasParam") and stage.hasParam(name)]
    values = [stage.getOrDefault(name) for name in held if stage.isDefined(name)]
    return [name for value in values if value for name in ([value] if isinstance(value, str) else value)]


def _flattened(model: Any, search: Any) -> Iterator[tuple[Any, Any]]:
    if is_estimator(model):
        raise IllegalArgumentException(f"{type(model).__name__} is not fitted. Pass what its fit returns.")
    if isinstance(model, type) or not (hasattr(model, "transform") and hasattr(model, "uid")):
        raise IllegalArgumentException(f"{shown(model)} is not a model. Pass what fit or load returns.")
    if hasattr(model, "bestModel"):
        yield from _flattened(model.bestModel, search or model)
    elif hasattr(model, "_unwrapped"):  # a calibrator
        inner = parts_of(model.getClassifier()).search
        yield from ((stage, search or inner) for stage in model._unwrapped())
    elif inherits(type(model), "PipelineModel"):  # ours or PySpark's
        for stage in model.stages:
            yield from _flattened(stage, search) if hasattr(stage, "uid") else [(stage, search)]
    else:
        yield model, search


def _predicts(stage: Any) -> bool:
    if not hasattr(stage, "hasParam"):
        return False
    has = stage.hasParam
    reads = any(map(has, ("featuresCol", "userCol", "itemsCol")))
    return reads and (has("predictionCol") or has("topicDistributionCol"))


def _calibrates(stage: Any, earlier: list[Any]) -> bool:
    scores = "predictionCol", "rawPredictionCol", "probabilityCol"
    written = {name for each in earlier for name in named_by(each, *scores)}
    return type(stage).__name__ == "IsotonicRegressionModel" and stage.getFeaturesCol() in written
