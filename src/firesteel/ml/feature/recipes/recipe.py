"""What RFormula and ColumnTransformer share: inner stages that look like one, and leave one vector."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from firesteel.core.block import Block
from firesteel.core.errors import blame, no_rows
from firesteel.core.operations import Operation, Plan
from firesteel.core.schema import Field, Schema, is_vector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.recipes.tidying import ColumnPruner, Renaming, VectorAttributeRewriter
from firesteel.ml.feature.vectors.assembler import VectorAssembler
from firesteel.ml.feature.vectors.size_hint import VectorSizeHint
from firesteel.ml.leakage.kinds import fits_in
from firesteel.ml.pipeline import PipelineModel
from firesteel.ml.pipeline.running import apply_stages, columns_read, is_ours
from firesteel.ml.stage import RowModel, RowTransformer
from firesteel.ml.util.reading import load_part
from firesteel.ml.util.writing import save_part
from firesteel.store.folder import Folder

_ROW = "\0recipe row"


@dataclass(frozen=True)
class Recipe:
    """Fitted stages, of which the last assembles the vector, and the scratch columns that they add."""

    stages: Sequence[Any]
    scratch: Sequence[str]
    renaming: Renaming
    needs_keys: bool = False  # whether a stage tells training rows apart, to encode them out of fold

    @property
    def fuses(self) -> bool:
        """Whether it can run as row operations. SQL and a user's own stage need a whole frame."""
        return all(is_ours(stage) and isinstance(stage, RowTransformer) for stage in self.stages)

    def reads(self) -> list[str]:
        scratch = set(self.scratch)
        return [name for name in columns_read(self.stages) if name not in scratch]

    def operation(self, schema: Schema, output: str, *, anonymous: bool = False) -> Operation:
        """All stages as one operation, whose outputs leave out the scratch columns."""
        steps: list[Operation] = []
        made: dict[str, Field] = {}
        for stage in self._series(output)[:-1]:
            with self.renaming.in_errors(anonymous=anonymous), blame(name := type(stage).__name__):
                added = stage._operations(_inputs_of(stage, made, schema))
            steps += [replace(each, stage=name) for each in added]
            made.update((field.name, field) for each in added for field in each.outputs)
        for name in self.scratch:
            made.pop(name, None)
        return _fused(steps, list(made.values()), self.renaming, anonymous)

    def apply(self, frame: Frame, output: str) -> Frame:
        """Stage by stage, for a recipe that does not fuse."""
        with self.renaming.in_errors():
            return apply_stages(self._series(output), frame)

    def _series(self, output: str) -> list[Any]:
        *earlier, assembler = self.stages
        last = [VectorAttributeRewriter(output, self.renaming), ColumnPruner(self.scratch)]
        return [*earlier, assembler.copy({assembler.outputCol: output}), *last]

    def save(self, folder: Folder, output: str, afterwards: Sequence[Any] = ()) -> None:
        save_part(PipelineModel([*self._series(output), *afterwards]), folder / "pipelineModel")

    @classmethod
    def load(cls, folder: Folder) -> tuple[Self, list[Any]]:
        """The recipe, and the stages that were saved after it."""
        count = len((folder / "pipelineModel").read_metadata()["paramMap"]["stageUids"])
        home = folder / "pipelineModel" / "stages"
        stages = [_load_stage(home / part.base_name) for part in home.children() if not part.is_file]
        if len(stages) != count:
            raise ValueError(f"its pipeline has {len(stages)} stages, where {count} are expected")
        kinds = list(map(type, stages))
        end = kinds.index(ColumnPruner) if ColumnPruner in kinds else 0
        if end < 2 or kinds[end - 2 : end] != [VectorAssembler, VectorAttributeRewriter]:
            raise ValueError("its pipeline does not end by assembling a vector")
        return cls(stages[: end - 1], stages[end].names, stages[end - 1].renaming), stages[end + 1 :]


class RecipeModel(RowModel):
    """A model that runs a recipe."""

    _output_param: ClassVar[str]
    _hides_stages: ClassVar[bool] = False  # whether errors leave out the inner stage, which no user chose

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self._recipe, self._fits = recipe, fits_in(list(recipe.stages))

    def _afterwards(self, schema: Schema) -> list[Operation]:
        """What it does besides the recipe."""
        return []

    def _reads(self) -> list[str]:
        return self._recipe.reads()

    def _is_row_wise(self) -> bool:
        return self._recipe.fuses

    def _outline(self, schema: Schema) -> Any:
        return super()._outline(schema) if self._recipe.fuses else None

    def _output(self, schema: Schema) -> str:
        return columns.new_name(schema, self.getOrDefault(self._output_param), self._output_param)

    def _operations(self, schema: Schema) -> list[Operation]:
        fused = self._recipe.operation(schema, self._output(schema), anonymous=self._hides_stages)
        return [fused, *self._afterwards(schema)]

    def _apply(self, frame: Frame) -> Frame:
        if self._recipe.fuses:
            return super()._apply(frame.with_fixed_keys() if self._recipe.needs_keys else frame)
        with blame(type(self).__name__):
            frame = self._recipe.apply(frame, self._output(frame.schema))
            return frame.apply(self._afterwards(frame.schema))


def size_hints(frame: Frame, names: Iterable[str]) -> list[VectorSizeHint]:
    """A stage for each vector column, which fixes its size as it is in training."""
    hints = []
    for field in (frame.schema[name] for name in names):
        if is_vector(field.type):
            if (size := frame.width(field)) is None:
                raise no_rows()
            hints.append(VectorSizeHint(inputCol=field.name, size=size, handleInvalid="optimistic"))
    return hints


def _inputs_of(stage: Any, made: Mapping[str, Field], schema: Schema) -> Schema:
    """Only the stage's own columns, since a whole schema for each of thousands of terms would be slow.

    It raises for an absent input, which an indexer by itself would skip.
    """
    optional = [name for name in stage._reads() if name in made or name in schema]
    fields = (
        made.get(name) or schema[name] for name in [*stage._named_by("inputCol", "inputCols"), *optional]
    )
    return Schema({field.name: field for field in fields}.values())


def _load_stage(folder: Folder) -> Any:
    private = {kind.__name__: kind for kind in (ColumnPruner, VectorAttributeRewriter)}
    kind = private.get(folder.read_metadata()["class"].rpartition(".")[2])
    return kind.load(str(folder)) if kind else load_part(folder)


def _fused(
    steps: Sequence[Operation], outputs: Sequence[Field], renaming: Renaming, anonymous: bool
) -> Operation:
    names, drops_rows = [field.name for field in outputs], any(step.drops_rows for step in steps)
    plan = Plan(steps, [*names, _ROW] if drops_rows else names)
    inputs = tuple(name for name in plan.inputs if name != _ROW)

    def run(block: Block) -> Block:
        rows = {_ROW: np.arange(len(block))} if drops_rows else {}
        with renaming.in_errors(anonymous=anonymous):
            done = plan(block.select(inputs).with_columns(rows))
        if done is None:
            return block.take(np.arange(0))
        if len(done) < len(block):
            block = block.take(np.asarray(done.columns[_ROW]))
        return block.with_columns(done.select(names).columns)

    return Operation(inputs, tuple(outputs), run, drops_rows)
