"""Stages for each group of columns, joined into one vector."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.schema import VECTOR, Field, Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.feature.recipes.column_model import ColumnTransformerModel, HasFeaturesOutput
from firesteel.ml.feature.recipes.group_storage import load_groups, save_groups
from firesteel.ml.feature.recipes.groups import (
    DROP,
    REMAINDER,
    ColumnSelector,
    Group,
    Steps,
    toGroups,
    toSteps,
)
from firesteel.ml.feature.recipes.recipe import Recipe, size_hints
from firesteel.ml.feature.recipes.selecting import choose_columns, target_columns
from firesteel.ml.feature.recipes.tidying import Renaming
from firesteel.ml.feature.recipes.wiring import Chain, Step, schedules
from firesteel.ml.feature.vectors.assembler import VectorAssembler
from firesteel.ml.param import Param, ParamMap, TypeConverters, param
from firesteel.ml.param.shared import HasHandleInvalid, HasLabelCol, HasWeightCol
from firesteel.ml.pipeline.fitting import train_recipes
from firesteel.ml.pipeline.running import outline
from firesteel.ml.stage import Learner, Trained
from firesteel.ml.util.foreign import copy_stage
from firesteel.ml.util.metadata import describe, restore
from firesteel.ml.util.portability import nested_stages
from firesteel.store.folder import Folder

_HOLDING_STAGES = ("transformers", "remainder")
_HANDED_DOWN = ("labelCol", "weightCol", "handleInvalid")


class ColumnTransformer(
    Learner[ColumnTransformerModel], HasFeaturesOutput, HasLabelCol, HasWeightCol, HasHandleInvalid
):
    """Takes each group of columns through its own stages, and joins the results into one vector."""

    transformers: Param[list[Group]] = param(
        toGroups, "A (name, stages, columns) tuple for each group. The stages are given without columns."
    )
    remainder: Param[Steps] = param(
        toSteps, "What becomes of the columns in no group: 'drop', 'passthrough' or stages.", default=DROP
    )
    excludeCols: Param[list[str]] = param(
        TypeConverters.toListString, "Further columns that selectors and the remainder leave out."
    )
    labelCol: Param[str] = HasLabelCol.labelCol.but(
        doc="The column of true values. Selectors and the remainder leave it out, and stages may read it."
    )
    weightCol: Param[str] = HasWeightCol.weightCol.but(
        doc="The column of row weights, which selectors and the remainder leave out."
    )
    handleInvalid: Param[str] = HasHandleInvalid.handleInvalid.but(
        doc="What to do with a null, a NaN or an unseen category, where a stage has no setting of its own."
    )

    def __init__(
        self,
        transformers: Sequence[Any] | None = None,
        *,
        remainder: Any = None,
        outputCol: str | None = None,
        labelCol: str | None = None,
        weightCol: str | None = None,
        excludeCols: Sequence[str] | None = None,
        handleInvalid: str | None = None,
    ) -> None:
        super().__init__()
        self._set(transformers=transformers, remainder=remainder, handleInvalid=handleInvalid)
        self._set(outputCol=outputCol, labelCol=labelCol, weightCol=weightCol, excludeCols=excludeCols)

    @property
    def _cross_fits(self) -> bool:  # type: ignore[override]
        held = nested_stages(list(self._paramMap.values()))
        return any(getattr(stage, "_cross_fits", False) for stage in held)

    def copy(self, extra: ParamMap | None = None) -> Self:
        def copied(steps: Steps) -> Steps:
            return steps if isinstance(steps, str) else [copy_stage(stage, extra) for stage in steps]

        twin = super().copy(extra)
        if twin.isSet(twin.transformers):
            twin._set(transformers=[g._replace(steps=copied(g.steps)) for g in twin.getTransformers()])
        return twin._set(remainder=copied(twin.getRemainder())) if twin.isSet(twin.remainder) else twin

    def _beside(self, stages: Sequence[Any]) -> Self:
        known = self._named_by("excludeCols", "labelCol", "weightCol")
        more = [name for name in target_columns([self, *stages]) if name not in known]
        return self.copy({self.excludeCols: [*self._named_by("excludeCols"), *more]}) if more else self

    def _reads(self) -> list[str]:
        return target_columns([self])

    def _picks(self, schema: Schema) -> list[str]:
        return [name for group in self._groups(schema) for name in group.names]

    def _groups(self, schema: Schema) -> list[Group]:
        """Those that add to the vector, each with its columns by name."""
        groups = [*self.getTransformers(), Group(REMAINDER, self.getRemainder(), ColumnSelector())]
        selects = any(isinstance(each.columns, ColumnSelector) and each.steps != DROP for each in groups)
        if selects and self.isSet(self.labelCol) and not self._named_by("excludeCols"):
            for name in self._named_by("labelCol"):
                schema[name]  # If it is misspelled, the real label would become a feature.
        return choose_columns(groups, schema, [*target_columns([self]), *self._named_by("excludeCols")])

    def _chains(self, groups: Sequence[Group], schema: Schema) -> list[Chain]:
        if not groups:
            raise IllegalArgumentException("no group has a column. Check the selectors against the schema.")
        columns.new_name(schema, self.getOutputCol(), "outputCol")
        settings = {
            name: value for name in _HANDED_DOWN if self.isSet(name) for value in self._named_by(name)
        }
        chains = [Chain(g.name, f"g{n}", g.names, schema, settings) for n, g in enumerate(groups)]
        for chain, group in zip(chains, groups):
            for stage in group.stages:
                chain.add(stage)
        return chains

    def _unfitted(self, chains: Sequence[Chain], stages: Sequence[Any]) -> Recipe:
        joined, policy = [name for chain in chains for name in chain.columns], self.getHandleInvalid()
        assembler = VectorAssembler(inputCols=joined, outputCol=self.getOutputCol(), handleInvalid=policy)
        return Recipe(
            [*stages, assembler._resetUid(f"VectorAssembler_for_{self.uid}")],
            [name for chain in chains for name in chain.scratch],
            Renaming({mark: "" for chain in chains for mark in chain.marks}),
        )

    def _outline(self, schema: Schema) -> Schema:
        chains = self._chains(self._groups(schema), schema)
        recipe = self._unfitted(chains, [step.stage for chain in chains for step in chain.steps])
        with recipe.renaming.in_errors():
            outline(recipe.stages, schema)
        return schema.with_fields([Field(self.getOutputCol(), VECTOR)])

    def _fit_grid(self, frame: Frame, variants: Sequence[Self]) -> list[ColumnTransformerModel]:
        return [each.model for each in self._train_grid(frame, variants)]

    def _train_grid(self, frame: Frame, variants: Sequence[Self]) -> list[Trained[ColumnTransformerModel]]:
        groups = [each._groups(frame.schema) for each in variants]
        chains = [each._chains(found, frame.schema) for each, found in zip(variants, groups)]
        read = [{name for group in found for name in group.names} for found in groups]
        hints = size_hints(frame, sorted(set().union(*read)))
        orders = [
            [*(Step("", hint, 0) for hint in hints if hint.getInputCol() in names), *steps]
            for names, steps in zip(read, schedules(chains))
        ]
        recipes = [
            each._unfitted(wired, [step.stage for step in order])
            for each, wired, order in zip(variants, chains, orders)
        ]
        with Renaming({old: "" for each in recipes for old in each.renaming.pieces}).in_errors():
            trained = train_recipes(frame, [recipe.stages for recipe in recipes])
        return list(map(ColumnTransformer._trained, variants, groups, orders, recipes, trained))

    def _trained(
        self, groups: Sequence[Group], order: Sequence[Step], recipe: Recipe, stages: Sequence[Trained[Any]]
    ) -> Trained[ColumnTransformerModel]:
        chosen, owners = {group.name: group.names for group in groups}, [step.group for step in order]
        fitted = replace(recipe, stages=[each.model for each in stages])
        standing_in = replace(recipe, stages=[each.stand_in for each in stages], needs_keys=self._cross_fits)
        models = (self._adopt(ColumnTransformerModel(each, chosen, owners)) for each in (fitted, standing_in))
        return Trained(*models)

    def _save(self, folder: Folder, options: Mapping[str, str]) -> None:
        held: dict[str, Any] = {name: self.getOrDefault(name) for name in _HOLDING_STAGES if self.isSet(name)}
        folder.write_metadata(describe(self, skip=_HOLDING_STAGES) | {"held": save_groups(held, folder)})

    @classmethod
    def _load(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        stage = cls(**load_groups(metadata["held"], folder))._resetUid(metadata["uid"])
        restore(stage, metadata)
        return stage
