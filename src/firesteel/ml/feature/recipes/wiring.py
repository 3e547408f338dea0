"""Giving a group's stages their column parameters, and putting all groups' stages in one order."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from firesteel.core.errors import FiresteelError, IllegalArgumentException, shown
from firesteel.core.schema import Field, Schema, is_number, is_vector
from firesteel.ml.columns import WrongType
from firesteel.ml.feature.categories.one_hot import OneHotEncoder
from firesteel.ml.feature.categories.string_indexer import StringIndexer
from firesteel.ml.feature.imputer import Imputer
from firesteel.ml.feature.recipes.tidying import Renaming
from firesteel.ml.feature.vectors.assembler import VectorAssembler
from firesteel.ml.pipeline.fitting import shared_start
from firesteel.ml.pipeline.running import is_estimator, is_ours, outline
from firesteel.ml.stage import OnePassLearner
from firesteel.ml.util.foreign import copy_stage

_COLUMN_PARAMS = ("inputCol", "inputCols", "featuresCol", "outputCol", "outputCols")
_FOR_ONE_COLUMN = ("splits", "threshold")  # A stage that is given one of these refuses inputCols.


class Step(NamedTuple):
    group: str
    stage: Any
    round: int  # how many of the group's estimators must be fitted before it


class Chain:
    """One group's stages, each reading what the one before it wrote.

    A scratch column is named after the user's column, or the group, and ends in a mark for its stage.
    Names and uids repeat from one wiring to the next, so that the points of a grid can share stages.
    """

    def __init__(
        self, name: str, tag: str, columns: Sequence[str], schema: Schema, settings: Mapping[str, str]
    ) -> None:
        self.name, self.columns = name, list(columns)
        self.steps: list[Step] = []
        self.scratch: list[str] = []
        self.marks: dict[str, str] = {}
        self._tag, self._settings, self._round = tag, settings, 0
        self._schema: Schema | None = schema  # It is unknown after a user's own stage.

    def add(self, given: Any) -> None:
        stage = self._prepared(given)
        if isinstance(stage, OneHotEncoder) and not self._holds_indices():
            policy = given.getHandleInvalid() if given.isSet("handleInvalid") else None
            self._insert(StringIndexer().setHandleInvalid(policy), given)
            stage.clear(stage.handleInvalid)
        if self._needs_assembling(stage):
            self._insert(VectorAssembler(), given)
        mark, plain = f"__{self._tag}s{len(self.marks)}__", Renaming(self.marks)
        outputs = [plain(name) + mark for name in self.columns]
        if stage.hasParam("outputCols") and not any(_is_set(stage, name) for name in _FOR_ONE_COLUMN):
            wired = [stage._set(inputCols=self.columns, outputCols=outputs)]
        elif not (stage.hasParam("inputCol") or stage.hasParam("featuresCol")):
            outputs = outputs if len(outputs) == 1 else [self.name + mark]
            wired = [stage._set(inputCols=self.columns, outputCol=outputs[0])]
        else:
            wired = [_between(stage, *pair) for pair in zip(self.columns, outputs)]
        self.marks[mark] = ""
        if is_ours(stage):  # It may add more columns than it was told to, as an Imputer does.
            outputs = [name for each in wired for name in each._writes() if mark in name]
        self.steps += [Step(self.name, each, self._round) for each in wired]
        self.scratch += outputs
        self.columns, self._round = outputs, self._round + is_estimator(stage)
        with Renaming(self.marks).in_errors():
            self._schema = self._schema and outline(wired, self._schema)

    def _insert(self, helper: Any, before: Any) -> None:
        self.add(helper._resetUid(f"{type(helper).__name__}_for_{before.uid}"))

    def _prepared(self, given: Any) -> Any:
        """A copy without columns, which has the ColumnTransformer's settings where it lacks its own."""
        stage = copy_stage(given, None)
        for name in (name for name in _COLUMN_PARAMS if _is_set(stage, name)):
            if not getattr(stage, "_is_fitted", False) and (value := stage.getOrDefault(name)) is not None:
                raise IllegalArgumentException(
                    f"{type(stage).__name__} in group {shown(self.name)} has {name}={shown(value)}. "
                    "Leave that out: the group chooses the columns."
                )
            stage.clear(stage.getParam(name))
        for name, value in self._settings.items():
            if stage.hasParam(name) and not stage.isSet(name):
                rule = getattr(stage.getParam(name), "valid", None)
                stage._set(**({name: value} if not rule or rule.holds(value) else {}))
        return stage

    def _holds_indices(self) -> bool:
        """A number that a stage has made is an index. One of the user's must say so in its metadata."""
        fields = [self._schema[name] for name in self.columns] if self._schema else []
        if not all(isinstance(step.stage, Imputer) for step in self.steps):
            return all(is_number(field.type) for field in fields)
        return all(field.attribute and field.attribute.categories for field in fields)

    def _needs_assembling(self, stage: Any) -> bool:
        """Whether the stage would refuse a number for not being a vector, and lacks a single vector."""
        name, known = self.columns[0], self._schema or Schema([])
        if not is_ours(stage) or (self.columns == [name] and name in known and is_vector(known[name].type)):
            return False
        if stage.hasParam("featuresCol") or stage.hasParam("inputCols"):
            return stage.hasParam("featuresCol")
        try:
            _between(stage, name, "\0")._outline(Schema([Field(name, pa.float64())]))
        except FiresteelError as error:
            return isinstance(error, WrongType) and "vector" in error.needed
        return False


def _is_set(stage: Any, name: str) -> bool:
    return stage.hasParam(name) and stage.isSet(name)


def _between(stage: Any, source: str, output: str) -> Any:
    reading = "inputCol" if stage.hasParam("inputCol") else "featuresCol"
    return copy_stage(stage, None)._set(**{reading: source, "outputCol": output})


def schedules(variants: Sequence[Sequence[Chain]]) -> list[list[Step]]:
    """An order for each variant's steps, in which estimators that can share a pass are neighbours.

    Steps that all variants have come first, and so are fitted once. Not so if any step drops rows,
    since the order then decides which rows the others learn from.
    """
    stages = [{chain.name: [step.stage for step in chain.steps] for chain in each} for each in variants]
    shared = {name: len(shared_start([each.get(name, []) for each in stages])) for name in stages[0]}
    if any(_skips(stage) for each in stages for chain in each.values() for stage in chain):
        shared = {}

    def place(numbered: tuple[int, Step]) -> tuple[bool, int, bool, bool]:
        position, (group, stage, round) = numbered
        return position >= shared.get(group, 0), round, is_estimator(stage), not _is_one_pass(stage)

    numbered = ([pair for chain in each for pair in enumerate(chain.steps)] for each in variants)
    return [[step for _, step in sorted(each, key=place)] for each in numbered]


def _skips(stage: Any) -> bool:
    return not is_ours(stage) or "skip" in stage._named_by("handleInvalid")


def _is_one_pass(stage: Any) -> bool:
    return isinstance(stage, OnePassLearner)
