"""A series of stages as one stage."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from firesteel.core.errors import IllegalArgumentException, blame, shown
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.base import Model
from firesteel.ml.param import Param, ParamMap, TypeConverters, param
from firesteel.ml.pipeline.fitting import train_recipes
from firesteel.ml.pipeline.running import (
    apply_stages,
    columns_read,
    introduced,
    is_estimator,
    is_ours,
    outline,
)
from firesteel.ml.stage import FrameTransformer, Learner, Trained
from firesteel.ml.util.foreign import copy_stage
from firesteel.ml.util.metadata import describe
from firesteel.ml.util.portability import needs_python
from firesteel.ml.util.reading import load_part
from firesteel.ml.util.writing import save_part
from firesteel.store.folder import Folder


class PipelineModel(FrameTransformer, Model):
    """Applies its stages in order. Only the columns that are asked for are computed."""

    def __init__(self, stages: Sequence[Any]) -> None:
        super().__init__()
        self.stages = list(stages)

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy()
        twin.stages = [copy_stage(stage, extra) for stage in self.stages]
        return twin

    def _apply(self, frame: Frame) -> Frame:
        return apply_stages(self.stages, frame)

    def _outline(self, schema: Schema) -> Schema | None:
        return outline(self.stages, schema)

    def _reads(self) -> list[str]:
        return columns_read(self.stages)

    def _stock_stages(self) -> list[Any]:
        return self.stages

    def _save(self, folder: Folder, options: Mapping[str, str]) -> None:
        _save_stages(self, self.stages, folder, options)

    @classmethod
    def _load(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls(_load_stages(folder, metadata))._resetUid(metadata["uid"])


class Pipeline(Learner[PipelineModel]):
    """Fits each estimator on the output of the stages before it."""

    stages: Param[list[Any]] = param(TypeConverters.toList, "The transformers and estimators, in order.")

    def __init__(self, *, stages: Sequence[Any] | None = None) -> None:
        super().__init__()
        self.setStages(stages)

    def setStages(self, value: Sequence[Any] | None) -> Self:
        self._set(stages=value)
        if isinstance(value, list):  # Scripts go on appending to the list that they passed.
            self._paramMap[self.stages] = value
        return self

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        if twin.isSet(twin.stages):
            twin._set(stages=[copy_stage(stage, extra) for stage in twin._checked_stages()])
        return twin

    def _checked_stages(self) -> list[Any]:
        for position, stage in enumerate(stages := self.getStages()):
            if isinstance(stage, type) or not (is_estimator(stage) or hasattr(stage, "transform")):
                fix = "Unpack it with *." if isinstance(stage, list | tuple) else "Pass an instance of one."
                raise IllegalArgumentException(
                    f"stages[{position}] is {shown(stage)}, not an estimator or a transformer. {fix}"
                )
        return stages

    def _beside(self, stages: Sequence[Any]) -> Self:
        with blame(type(self).__name__):
            return super().copy()._set(stages=introduced(self._checked_stages(), stages))

    def _outline(self, schema: Schema) -> Schema | None:
        return outline(introduced(stages := self._checked_stages(), stages), schema)

    def _reads(self) -> list[str]:
        return columns_read(self._optional(self.stages) or [])

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[PipelineModel]:
        return [each.model for each in self._train_grid(frame, variants)]

    def _train_grid(self, frame: Frame, variants: Sequence[Self]) -> list[Trained[PipelineModel]]:
        return list(map(as_pipeline, train_recipes(frame, [each._checked_stages() for each in variants])))

    def _adopt(self, model: PipelineModel) -> PipelineModel:
        return model

    def _save(self, folder: Folder, options: Mapping[str, str]) -> None:
        _save_stages(self, self._checked_stages() if self.isSet(self.stages) else [], folder, options)

    @classmethod
    def _load(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls(stages=_load_stages(folder, metadata))._resetUid(metadata["uid"])


def as_pipeline(stages: Sequence[Trained[Any]]) -> Trained[PipelineModel]:
    models, stand_ins = [each.model for each in stages], [each.stand_in for each in stages]
    return Trained(PipelineModel(models), PipelineModel(stand_ins))


def is_row_wise(stage: Any) -> bool:
    return is_ours(stage) and isinstance(stage, FrameTransformer) and stage._is_row_wise()


def _stage_folder(folder: Folder, uids: Sequence[str], index: int) -> Folder:
    if "/" in uids[index] or "\\" in uids[index] or len(uids[index]) > 250:
        raise IllegalArgumentException(
            f"the uid {shown(uids[index])} cannot name a folder. Use a short one without slashes."
        )
    return folder / "stages" / f"{index:0{len(str(len(uids)))}}_{uids[index]}"


def _save_stages(owner: Any, stages: Sequence[Any], folder: Folder, options: Mapping[str, str]) -> None:
    uids = [stage.uid for stage in stages]
    metadata: dict[str, Any] = describe(owner, skip=("stages",)) | {"paramMap": {"stageUids": uids}}
    if needs_python(stages):
        metadata["class"] = f"pyspark.ml.pipeline.{type(owner).__name__}"
        metadata["paramMap"]["language"] = "Python"
    folder.write_metadata(metadata)
    for index, stage in enumerate(stages):
        save_part(stage, _stage_folder(folder, uids, index), options)


def _load_stages(folder: Folder, metadata: Mapping[str, Any]) -> list[Any]:
    uids = metadata["paramMap"]["stageUids"]
    return [load_part(_stage_folder(folder, uids, index)) for index in range(len(uids))]
