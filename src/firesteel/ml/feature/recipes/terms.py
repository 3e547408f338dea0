"""Fitting the stages that turn a formula's terms into one vector, and its response into an index."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from firesteel.engine import Frame
from firesteel.ml.feature.categories.one_hot import OneHotEncoder
from firesteel.ml.feature.categories.string_indexer import StringIndexer
from firesteel.ml.feature.recipes.formula import ResolvedFormula
from firesteel.ml.feature.recipes.recipe import Recipe, size_hints
from firesteel.ml.feature.recipes.tidying import Renaming
from firesteel.ml.feature.vectors.assembler import VectorAssembler
from firesteel.ml.feature.vectors.interaction import Interaction
from firesteel.ml.param.uids import new_uid
from firesteel.ml.pipeline.fitting import fit_recipes
from firesteel.ml.pipeline.running import apply_stages
from firesteel.ml.stage import train_together


class TermStages:
    """The unfitted stages of one formula."""

    def __init__(self, formula: ResolvedFormula, frame: Frame, order: str, policy: str, output: str) -> None:
        self._frame, self._output, self._skips = frame, output, policy == "skip"
        self._prefixes: dict[str, str] = {}  # for each scratch column, how its slots' names should begin
        self._token = new_uid("term")[-8:]
        texts = [name for name in formula.columns if frame.schema[name].type == pa.string()]
        indices = {name: self._scratch(f"{name}_") for name in texts}
        self._hints = size_hints(frame, formula.columns)
        self._indexers = [
            StringIndexer(inputCol=name, outputCol=index, stringOrderType=order, handleInvalid=policy)
            for name, index in indices.items()
        ]
        self._encoders: list[OneHotEncoder] = []
        self._joiners: list[Any] = []
        encoded = [self._encode(term, indices, formula.intercept) for term in formula.terms]
        self._joiners.append(VectorAssembler(inputCols=encoded, outputCol=output, handleInvalid=policy))

    def _scratch(self, prefix: str) -> str:
        self._prefixes[name := f"term{self._token}n{len(self._prefixes)}"] = prefix
        return name

    def _encode(self, term: Sequence[str], indices: dict[str, str], intercept: bool) -> str:
        """Add the stage that the term needs, if any, and return the column that then holds it."""
        if len(term) > 1:
            factors, output = [indices.get(name, name) for name in term], self._scratch("")
            self._joiners.append(Interaction(inputCols=factors, outputCol=output))
            return output
        if (name := term[0]) not in indices:
            return name
        # Without an intercept, the first text column keeps its last category to stand in for it.
        drop_last, output = intercept or bool(self._encoders), self._scratch(f"{name}_")
        self._encoders.append(OneHotEncoder(inputCol=indices[name], outputCol=output, dropLast=drop_last))
        return output

    def fit(self, labelling: Sequence[StringIndexer]) -> tuple[Recipe, list[Any]]:
        """The recipe, and a model for each of the label's indexers."""
        renaming = Renaming({f"{name}_": prefix for name, prefix in self._prefixes.items()})
        frame, count = self._frame, len(self._indexers)
        with renaming.in_errors(anonymous=True):
            if self._skips:  # Each indexer counts only the rows that the stages before it have kept.
                counted = fit_recipes(frame, [self._indexers])[0]
            else:
                counted = _together(frame, [*self._indexers, *labelling])
            encoders = _together(apply_stages(counted[:count], frame), self._encoders)  # They need no pass.
            stages = [*self._hints, *counted[:count], *encoders, *self._joiners]
            recipe = Recipe(stages, list(self._prefixes), renaming)
            if self._skips and labelling:
                counted += _together(frame.apply([recipe.operation(frame.schema, self._output)]), labelling)
        return recipe, counted[count:]


def _together(frame: Frame, learners: Sequence[Any]) -> list[Any]:
    return [each.model for each in train_together(frame, learners)] if learners else []
