"""A fitted ColumnTransformer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from firesteel.core.errors import IllegalArgumentException, blame, shown, suggestion
from firesteel.ml.feature.recipes.formula import ResolvedFormula
from firesteel.ml.feature.recipes.recipe import Recipe, RecipeModel
from firesteel.ml.feature.recipes.rformula import RFormulaModel
from firesteel.ml.feature.recipes.selecting import named_by
from firesteel.ml.feature.sql_transformer import SQLTransformer
from firesteel.ml.param import Param, ParamMap
from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.param.shared import HasOutputCol
from firesteel.ml.pipeline import PipelineModel
from firesteel.ml.stage import Stage
from firesteel.ml.util.foreign import copy_stage
from firesteel.store.folder import Folder

# Texts and other names are matched too, so that what a category holds is never taken for an alias.
_QUOTED = re.compile(r"AS `((?:[^`]|``)+)`|`[^`]*`|'(?:[^'\\]|\\.)*'", re.DOTALL)


class HasFeaturesOutput(Stage, HasOutputCol):
    _since = ADDITION

    outputCol: Param[str] = HasOutputCol.outputCol.but(default="features", doc="The vector column to add.")


class ColumnTransformerModel(RecipeModel, HasFeaturesOutput):
    """Adds one vector, from the columns that were chosen in training."""

    _output_param = "outputCol"

    def __init__(self, recipe: Recipe, groups: Mapping[str, Sequence[str]], owners: Sequence[str]) -> None:
        """`owners` names each stage's group."""
        super().__init__(recipe)
        self.stages, self._groups, self._owners = recipe.stages, groups, owners

    @property
    def groups(self) -> dict[str, list[str]]:
        """The columns of each group that has any, in the order of their slots."""
        return {name: list(names) for name, names in self._groups.items()}

    def stagesOf(self, group: str) -> list[Any]:
        """A group's fitted stages, in order."""
        if group not in self._groups:
            with blame(type(self).__name__):
                known = suggestion(group, self._groups)
                raise IllegalArgumentException(f"there is no group {shown(group)} with columns. {known}")
        return [stage for stage, owner in zip(self.stages, self._owners) if owner == group]

    def copy(self, extra: ParamMap | None = None) -> Self:
        twin = super().copy(extra)
        twin.stages = [copy_stage(stage, extra) for stage in self.stages]
        twin._recipe = replace(self._recipe, stages=twin.stages)
        return twin

    def _stock_stages(self) -> list[RFormulaModel]:
        """Of Spark's stages, only RFormulaModel can hold others and drop their columns afterwards."""
        stages = PipelineModel(self.stages).toStockStages().stages
        scratch = [name for stage in stages[:-1] for name in _added_by(stage)]
        recipe = Recipe(stages, scratch, self._recipe.renaming)
        terms = [[name] for names in self._groups.values() for name in names]
        holder = RFormulaModel(ResolvedFormula("", terms, True), recipe)
        return [holder._set(featuresCol=self.getOutputCol(), labelCol=f"{self.uid}__no_label")]

    def _save_data(self, folder: Folder) -> dict[str, Any]:
        self._recipe.save(folder, self.getOutputCol())
        return {"groups": self.groups, "owners": list(self._owners)}

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        groups = {name: list(names) for name, names in metadata["groups"].items()}
        return cls(Recipe.load(folder)[0], groups, list(metadata["owners"]))

    def __repr__(self) -> str:
        return f"ColumnTransformerModel: uid={self.uid}, groups={shown(self.groups, 300)}"


def _added_by(stage: Any) -> list[str]:
    if isinstance(stage, SQLTransformer):
        return [name.replace("``", "`") for name in _QUOTED.findall(stage.getStatement()) if name]
    return named_by(stage, "outputCols") or named_by(stage, "outputCol")
